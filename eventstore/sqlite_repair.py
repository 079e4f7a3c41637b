"""Finding damage in a log's file, and rebuilding the tables that only save time or work."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from eventstore import schema

DISPOSABLE = (schema.snapshots.name, schema.answers.name, schema.spans.name)
MAX_RESCUED_ANSWERS = 100_000  # From each end of the table.
MAX_COMPACTED_PAGES = 16_384  # Rewriting a larger file would hold up the gate for too long.

_ALL_FINDINGS = 2**31 - 1
_REFILL_SPANS = f"""
    INSERT INTO spans SELECT max(position), min(time) FROM events
    GROUP BY (position - 1) / {schema.SPAN} HAVING count(*) = {schema.SPAN}"""


def is_damage(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_CORRUPT


def first_fault(cursor: sqlite3.Cursor, table: str | None = None) -> str | None:
    """What SQLite finds wrong with one table and its indexes, or with the whole file."""
    try:
        for (finding,) in cursor.execute(f"PRAGMA integrity_check({table or _ALL_FINDINGS})").fetchall():
            for line in finding.splitlines():
                # `rebuild` leaves a damaged table's pages unused, which harms nothing.
                if line != "ok" and not line.startswith("***") and not line.endswith("never used"):
                    return str(line)
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        return str(error)
    return None


def damaged_tables(cursor: sqlite3.Cursor, among: Sequence[str]) -> list[str]:
    return [table for table in among if first_fault(cursor, table)]


def rebuild(cursor: sqlite3.Cursor, table: str) -> None:
    """Replace a damaged table. DROP TABLE would have to read it, so it is struck from the schema instead."""
    listed = "SELECT sql FROM sqlite_master WHERE tbl_name = ? AND sql IS NOT NULL ORDER BY type DESC"
    definitions = cursor.execute(listed, [table]).fetchall()
    rescued = _readable_answers(cursor) if table == schema.answers.name else []
    cursor.execute("BEGIN IMMEDIATE")
    try:
        cursor.execute("PRAGMA writable_schema = ON")
        cursor.execute("DELETE FROM sqlite_master WHERE tbl_name = ?", [table])
        cursor.execute("PRAGMA writable_schema = RESET")
        for (definition,) in definitions:
            cursor.execute(definition)
        if table == schema.spans.name:
            cursor.execute(_REFILL_SPANS)
        if rescued:
            marks = ",".join("?" * len(rescued[0]))
            cursor.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", rescued)
        cursor.execute("COMMIT")
    except BaseException:
        cursor.connection.rollback()
        cursor.execute("PRAGMA writable_schema = RESET")
        raise


def compact(cursor: sqlite3.Cursor) -> None:
    """Give back the pages that `rebuild` left unused, if that is quick."""
    if cursor.execute("PRAGMA page_count").fetchone()[0] <= MAX_COMPACTED_PAGES:
        with suppress(sqlite3.DatabaseError):  # The file is sound with those pages in it.
            cursor.execute("VACUUM")


def _readable_answers(cursor: sqlite3.Cursor) -> list[Any]:
    """The answers before and after the damage, so that most retries still take effect once."""
    rows: list[Any] = []
    for direction in ("ASC", "DESC"):
        with suppress(sqlite3.DatabaseError):
            rows.extend(
                cursor.execute(f"SELECT * FROM answers ORDER BY key {direction} LIMIT {MAX_RESCUED_ANSWERS}")
            )
    return rows
