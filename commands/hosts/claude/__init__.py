"""Claude Code, as a dialect of the hook adapter."""
