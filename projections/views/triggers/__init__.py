"""What people and models read about triggers and the notices that they cause."""
