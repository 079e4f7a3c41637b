"""The companion's memory, read from the log. Words live here, so none of it is part of the folded state."""
