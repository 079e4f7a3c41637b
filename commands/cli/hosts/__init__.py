"""Verbs that connect a host, and import its past sessions."""
