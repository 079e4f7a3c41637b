"""Verbs that manage alarms and watches."""
