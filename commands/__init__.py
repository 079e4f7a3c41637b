"""What to do next: everything that can cause an append. All of it is private."""
