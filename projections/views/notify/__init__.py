"""Notifications and their channels, as people read them."""
