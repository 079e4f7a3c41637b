"""What came of the agent's work, and what it cost."""
