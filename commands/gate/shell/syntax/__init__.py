"""Parsers for bash, PowerShell and cmd. All three build the same small tree, in one pass."""
