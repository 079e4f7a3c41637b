"""The state of the whole service at one moment: its status and its health."""
