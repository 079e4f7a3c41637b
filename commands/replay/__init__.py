"""Deciding again what the log records as decided."""
