"""The tables as they are today. Their indexes and guards are in the migrations."""

from sqlalchemy import BigInteger, Column, Integer, LargeBinary, MetaData, Table, Text, bindparam

FORMAT = "2"  # The newest migration.
SPAN = 1024  # How many events one row of `spans` covers.

metadata = MetaData()

events = Table(
    "events",
    metadata,
    Column("position", BigInteger),
    Column("time", BigInteger),
    Column("type", Text),
    Column("version", Integer),
    Column("node", Text),
    Column("session", Text),
    Column("cause", BigInteger),
    Column("batch", BigInteger),
    Column("body", LargeBinary),
    Column("digests", LargeBinary),
    Column("link", LargeBinary),
)

texts = Table(
    "texts",
    metadata,
    Column("position", BigInteger),
    Column("slot", Text),
    Column("salt", LargeBinary),
    Column("words", Text),
)

# On SQLite an erased slot keeps its row, zeroed; see `sqlite.py`.
NO_SALT = bytes(16)
not_erased = texts.c.salt != NO_SALT
one_slot = (texts.c.position == bindparam("event")) & (texts.c.slot == bindparam("name"))

# Only a writer uses this table, so a reader can open a log of format 1, which lacks the last two columns.
answers = Table(
    "answers",
    metadata,
    Column("key", Text),
    Column("answer", LargeBinary),
    Column("request", Text),
    Column("expires", BigInteger),
)

snapshots = Table(
    "snapshots",
    metadata,
    Column("fold_version", Text),
    Column("position", BigInteger),
    Column("seal", LargeBinary),
    Column("state", LargeBinary),
)

# The earliest time in each full run of SPAN events. Clocks step back, so times are not sorted
# by position. This table finds the last event before an instant without a scan, and costs an append
# less than an index would.
spans = Table("spans", metadata, Column("last", BigInteger), Column("earliest", BigInteger))

formats = Table("alembic_version", metadata, Column("version_num", Text))
