"""Triggers: the things that can wake a session."""
