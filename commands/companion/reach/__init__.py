"""Tools that reach outside: web pages, a browser and documents.

The service imports `calls` and `runner` only. Every other module here runs in a process of its own.
"""
