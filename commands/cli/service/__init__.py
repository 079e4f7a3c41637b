"""Verbs that run the service, check it, and open its panel."""
