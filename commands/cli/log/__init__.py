"""Verbs that look after the log itself: verifying, copying and erasing."""
