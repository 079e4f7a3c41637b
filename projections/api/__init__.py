"""The read routes under /v1. They are handed the present, and can append nothing."""
