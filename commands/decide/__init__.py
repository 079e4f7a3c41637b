"""Deciders: pure functions from (state, command, now) to events. `base` explains their shape."""
