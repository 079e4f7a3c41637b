"""Damage to a log's file. It is done in another process: closing the file here would drop SQLite's locks."""

import subprocess
import sys

_OVERWRITE = """
import sqlite3, sys
path, name, which = sys.argv[1:]
connection = sqlite3.connect(path)
connection.execute("PRAGMA wal_checkpoint")
(page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [name]).fetchone()
(size,) = connection.execute("PRAGMA page_size").fetchone()
connection.close()
with open(path, "r+b") as file:
    if which == "last":  # Follow each interior page's pointer to its rightmost child.
        while (header := file.seek((page - 1) * size) and file.read(12))[0] in (2, 5):
            page = int.from_bytes(header[8:])
    file.seek((page - 1) * size)
    file.write(b"\\xa5" * size)
"""


def overwrite_page(path, table, which="root"):
    """Fill a table's root page, or its last one, with noise."""
    subprocess.run([sys.executable, "-IS", "-c", _OVERWRITE, path, table, which], check=True)


_REPLACE = """
import sys
path, old, new = sys.argv[1:]
with open(path, "r+b") as file:
    file.seek(file.read().index(old.encode()))
    file.write(new.encode())
"""


def replace_first(path, old, new):
    """Overwrite the first place where a file holds some text. Every page keeps its structure."""
    subprocess.run([sys.executable, "-IS", "-c", _REPLACE, path, old, new], check=True)
