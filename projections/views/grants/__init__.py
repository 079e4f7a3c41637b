"""What people and models read about grants, and what was spent under them."""
