"""Recall over 5,000 and 50,000 entries, half Chinese and half English, with words as skewed as real ones.

The second table puts the same terms into an in-memory SQLite FTS5 table, and compares CPU time.
"""

import asyncio
import random
import sqlite3
from itertools import accumulate
from pathlib import Path
from statistics import median
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from eventstore.events.memories import MemoryWritten
from eventstore.records import Entry, Record
from eventstore.writer import open_writer
from projections.memory.search import SearchIndex
from projections.memory.store import MemoryStore
from projections.memory.terms import terms
from projections.views.companion.memory import excerpts

SIZES = (5_000, 50_000)
QUERIES = 100
AIM = 5

chance = random.Random(1)
ZIPF = list(accumulate(1 / rank for rank in range(1, 20_001)))
CHARACTERS = [chr(0x4E00 + offset) for offset in range(3000)]
CHINESE = ["".join(chance.choices(CHARACTERS, cum_weights=ZIPF[:3000], k=2)) for _ in ZIPF]
ENGLISH = ["".join(chance.choices(ascii_lowercase, k=6)) + " " for _ in ZIPF]


def sentence(words, vocabulary=20_000):
    language = chance.choice([CHINESE, ENGLISH])[:vocabulary]
    return "".join(chance.choices(language, cum_weights=ZIPF[:vocabulary], k=words))


def filled(path, size):
    log = open_writer(f"sqlite:///{path}")
    event = MemoryWritten("event", core=False, author="agent")
    records = (Record(position, 0, "bench", None, None, 1, event) for position in range(1, size + 1))
    log.append(
        [Entry(record, {"text": sentence(12), "path": f"notes/{record.position % 40}"}) for record in records]
    )
    return MemoryStore(log)


async def recall(store, query):
    start = perf_counter()
    excerpts(await store.ask(lambda store: store.search(query, 8)), "UTC")
    return (perf_counter() - start) * 1000


class Fts5Index:
    """The fastest form of FTS5 that can rank: no stored text, and no matching of parts of words."""

    def __init__(self):
        self.database = sqlite3.connect(":memory:")
        self.database.execute("CREATE VIRTUAL TABLE texts USING fts5(terms, content='', tokenize='ascii')")

    def add(self, key, text):
        self.database.execute("INSERT INTO texts(rowid, terms) VALUES (?, ?)", (key, " ".join(terms(text))))

    def search(self, query, limit):
        asked = " OR ".join(f'"{term}"' for term in terms(query))
        return self.database.execute(
            "SELECT rowid FROM texts(?) ORDER BY rank LIMIT ?", (asked, limit)
        ).fetchall()


def cpu_ms(work, *arguments):
    start = process_time()
    work(*arguments)
    return (process_time() - start) * 1000


def against_fts5(store, cases):
    indexes = SearchIndex(), Fts5Index()

    def fill(index):
        for memory in store.entries():
            index.add(memory.id, memory.text)

    rows = {"building the index": [cpu_ms(fill, index) for index in indexes]}
    for name, (queries, _aim) in list(cases.items())[1:]:
        rows[name] = [median(cpu_ms(index.search, query, 8) for query in queries[:30]) for index in indexes]
    print(f"\n{f'CPU ms at {len(store.entries()):,}':<34}{'ours':>9}{'FTS5':>9}{'ratio':>7}")
    for name, (ours, theirs) in rows.items():
        print(f"{name:<34}{ours:>9.2f}{theirs:>9.2f}{theirs / ours:>7.1f}")


async def main(folder):
    stores = [filled(folder / f"{size}.db", size) for size in SIZES]
    print(f"{'recall, median ms':<34}{SIZES[0]:>9,}{SIZES[1]:>9,}{'ratio':>7}  aim")
    cases = {
        "first, which builds the index": ([sentence(3)], "-"),
        "three words": ([sentence(3) for _ in range(QUERIES)], f"<= {AIM}"),
        "a whole sentence": ([sentence(12) for _ in range(QUERIES)], f"<= {AIM}"),
        "only the commonest words": ([sentence(3, vocabulary=10) for _ in range(QUERIES)], f"<= {AIM}"),
    }
    for name, (queries, aim) in cases.items():
        times = [[await recall(store, query) for store in stores] for query in queries]
        small, large = map(median, zip(*times, strict=True))
        print(f"{name:<34}{small:>9.2f}{large:>9.2f}{large / small:>7.1f}  {aim}")
    for store in stores:
        against_fts5(store, cases)
        store.log.close()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
