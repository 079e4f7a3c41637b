"""Grants and approvals: their terms, and how a human or a model asks for them."""
