"""The verbs about notifications."""
