"""Verbs that give and end grants, answer waiting calls, and count what was spent."""
