"""Selects a page of memory entries for a person to look at."""

from collections import Counter

from msgspec import Struct

from projections.memory.entries import Memory
from projections.memory.store import MemoryStore

MAX_MATCHES = 1000  # How many search results are fetched before they are filtered by path.


class Listing(Struct):
    position: int
    entries: list[Memory]
    more: bool
    paths: dict[str, int]  # The number of entries at each path, regardless of the query and the filters.
    held: int


def under(memory: Memory, path: str | None) -> bool:
    return path is None or f"{memory.path}/".startswith(f"{path}/")


def listing(
    store: MemoryStore, query: str, path: str | None, held: bool, before: int | None, limit: int
) -> Listing:
    """The best matches for a query, or else the newest entries."""
    everything = store.entries()
    found = [
        memory
        for memory in (store.search(query, MAX_MATCHES) if query else reversed(everything))
        if under(memory, path) and memory.held >= held and (before is None or memory.id < before)
    ]
    more = len(found) > limit and not query  # Search results are ranked, so they can't be paged by id.
    paths = dict(sorted(Counter(memory.path for memory in everything).items()))
    return Listing(store.position, found[:limit], more, paths, sum(m.held for m in everything))
