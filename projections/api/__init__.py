"""The read routes under /v1. They are given the service's current position and time, and cannot write."""
