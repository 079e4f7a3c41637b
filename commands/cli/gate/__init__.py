"""Verbs that try out the gate's rules and set up its judge."""
