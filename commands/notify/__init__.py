"""Telling a human who is away, and hearing back from their phone."""
