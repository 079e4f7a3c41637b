"""The companion: an agent with its own memory, notes, personas and reading tools."""
