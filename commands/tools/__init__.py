"""What the model and the human can ask for: tools, slash commands and actions."""
