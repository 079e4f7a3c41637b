"""Selects a page of memory entries for a person to look at."""

from collections import Counter

from msgspec import Struct

from projections.memory.entries import Memory
from projections.memory.leftovers import Leftover, leftovers
from projections.memory.store import MemoryStore

MAX_MATCHES = 1000  # How many search results can be paged through.


class Listing(Struct):
    position: int
    entries: list[Memory]
    more: bool
    paths: dict[str, int]  # The number of entries at each path, regardless of the query and the filters.
    held: int
    total: int = 0  # How many entries match, on all pages together.
    leftovers: list[Leftover] = []  # What forgetting spared, for a human to erase or leave.


def under(memory: Memory, path: str | None) -> bool:
    return path is None or f"{memory.path}/".startswith(f"{path}/")


def listing(
    store: MemoryStore,
    query: str,
    path: str | None,
    held: bool,
    before: int | None,
    limit: int,
    offset: int = 0,
) -> Listing:
    """The best matches for a query, or else the newest entries. Both include entries that are held back."""

    def wanted(memory: Memory) -> bool:
        return under(memory, path) and memory.held >= held

    everything = store.entries()
    found = store.search(query, MAX_MATCHES, wanted) if query else list(filter(wanted, reversed(everything)))
    rest = [memory for memory in found if before is None or memory.id < before][offset:]
    return Listing(
        store.position,
        rest[:limit],
        more=len(rest) > limit,
        paths=dict(sorted(Counter(memory.path for memory in everything).items())),
        held=sum(memory.held for memory in everything),
        total=len(found),
        leftovers=leftovers(store.log, store.position),
    )
