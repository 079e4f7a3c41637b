"""The verbs that show what turns changed, and take it back."""
