"""Changing the companion's memory, by the model's tools or a human's actions."""
