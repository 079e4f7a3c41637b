"""Imports the memory of dsh-aiyayi, the DSH plugin that the companion replaces."""
