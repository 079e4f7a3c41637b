"""The companion's memory, read from the log.

Entries hold erasable text, so they are kept out of the folded state and its snapshots.
"""
