"""Checkpoints: what each turn changed in its project, and undo."""
