"""Hosts are the programs that run agents. Each has a folder here; the modules serve them all."""
