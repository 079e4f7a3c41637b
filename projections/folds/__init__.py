"""State from events. A fold applies a recorded outcome: it reads no words and decides nothing."""

from importlib import import_module
from pkgutil import iter_modules

# Importing a module registers its folds.
for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
