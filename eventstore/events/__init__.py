"""The vocabulary of the log. Importing a module here registers its events by tag."""

from eventstore.events import texts

__all__ = ["texts"]
