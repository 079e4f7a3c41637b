"""One plain sentence for each event, in a module for each subject."""

from functools import singledispatch
from importlib import import_module
from pkgutil import iter_modules

from eventstore.events.base import Event
from projections.views.names import Words


@singledispatch
def sentence(event: Event, text: Words, zone: str) -> str:
    """Describe `event` in one sentence. `text` holds its slots and names its ids, and `zone` is for times."""
    return event.type


for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
