"""The settings in `config.toml`.

`settings.Settings` is the whole file, and each subject's table has a module beside it. A setting is one
field of such a struct, with its range and its default. A table may define `check()`, which raises
ValueError, for a rule that a range cannot express. `checking` words the mistakes, `reading` opens the
file, and `recording` carries settings into the log and back.

A setting that a fold or a decider reads is declared, with its default, in `eventstore/events/policy.py`.
The tables here inherit such fields, and repeat one only to give it a range.
"""
