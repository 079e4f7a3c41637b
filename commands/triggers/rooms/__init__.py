"""Watching rooms on a Technocore server."""
