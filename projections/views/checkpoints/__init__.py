"""What turns changed in their projects, and what an undo would do about it."""
