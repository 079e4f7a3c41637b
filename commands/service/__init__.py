"""Assembles the process: configuration, authentication, and the routes for hosts and humans."""
