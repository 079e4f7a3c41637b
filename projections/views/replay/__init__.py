"""Views of the past: the story of a night, its timeline, and why an event happened."""
