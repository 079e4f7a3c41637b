"""The copies of projects' files, and all work on them. This code runs in a worker, and never reads the log.

A path is relative to its project, with `/` between its parts on every system.
"""
