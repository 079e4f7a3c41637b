"""What came of each turn, and what it cost."""
