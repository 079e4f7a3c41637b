"""Alarms: triggers that fire at set times."""
