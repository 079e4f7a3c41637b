"""One plain sentence for each event, in a module for each subject."""

from functools import singledispatch
from importlib import import_module
from pkgutil import iter_modules

from eventstore.events.base import Event
from projections.views.phrases import Text


@singledispatch
def sentence(event: Event, text: Text, zone: str) -> str:
    """Describe `event` in one sentence. `text` holds the event's slots, and `zone` is for showing times."""
    return event.type


for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
