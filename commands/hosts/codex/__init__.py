"""Codex, as a dialect of the hook adapter."""
