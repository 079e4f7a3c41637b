"""Screening a tool call: what would it do, whoever makes it?

`screening` is the entry point. `examination` applies the offline rules in `shell`, `judge` asks a hosted
model about what they cannot settle, and `evidence` records enough to screen the call again later.
"""
