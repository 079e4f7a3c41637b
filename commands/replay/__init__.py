"""The recheck: making the log's recorded decisions again, to see whether they come out the same."""
