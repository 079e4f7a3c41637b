"""What the log means. Nothing here can append. Only `projections.history` is public."""
