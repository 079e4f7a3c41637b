"""Screening a tool call: the offline rules first, and a hosted model for what they cannot settle.

`examination` applies the rules, `judge` asks the model, and `evidence` records enough to do both again.
"""
