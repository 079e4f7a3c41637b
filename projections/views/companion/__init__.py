"""What the companion reads about its memory and its own session."""
