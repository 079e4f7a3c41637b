"""Verbs that manage the companion's memory."""
