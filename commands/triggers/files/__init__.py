"""Watches on files and folders."""
