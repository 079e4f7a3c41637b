"""What happened: the append-only log, its hash chain, the words beside it, and snapshots."""
