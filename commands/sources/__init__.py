"""What fires triggers: clocks, rooms, files and webhooks."""
