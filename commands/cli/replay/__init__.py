"""Verbs that look at what the log holds: the present state, or any past moment."""
