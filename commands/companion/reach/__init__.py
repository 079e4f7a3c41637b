"""Tools that read from outside: web pages, a browser and documents.

The service imports only `feature`, `calls` and `runner`. The other modules run in a worker process that is
started for each call.
"""
