"""Letting users teach the gate: the patterns that they always allow, and a repository's team rules."""
