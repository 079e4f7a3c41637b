"""The first format: the tables, and the guards that keep events append-only."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

# Only a column declared INTEGER becomes SQLite's row id.
POSITION = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

NEXT = "(SELECT coalesce(max(position), 0) + 1 FROM events)"
GUARDS = {
    "sqlite": [
        # This one also stops INSERT OR REPLACE, which does not fire delete triggers.
        f"""CREATE TRIGGER events_in_order BEFORE INSERT ON events WHEN NEW.position IS NOT {NEXT}
            BEGIN SELECT RAISE(ABORT, 'events are append-only'); END""",
        """CREATE TRIGGER events_no_update BEFORE UPDATE ON events
           BEGIN SELECT RAISE(ABORT, 'events are append-only'); END""",
        """CREATE TRIGGER events_no_delete BEFORE DELETE ON events
           BEGIN SELECT RAISE(ABORT, 'events are append-only'); END""",
    ],
    "postgresql": [
        f"""CREATE FUNCTION events_guard() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
                IF TG_OP = 'INSERT' AND NEW.position = {NEXT} THEN RETURN NEW; END IF;
                RAISE integrity_constraint_violation USING MESSAGE = 'events are append-only';
            END $$""",
        """CREATE TRIGGER events_in_order BEFORE INSERT ON events
           FOR EACH ROW EXECUTE FUNCTION events_guard()""",
        """CREATE TRIGGER events_no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON events
           EXECUTE FUNCTION events_guard()""",
    ],
}


def required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, autoincrement=False)


def upgrade() -> None:
    op.create_table(
        "events",
        required("position", POSITION),
        required("time", sa.BigInteger),
        required("type", sa.Text),
        required("version", sa.Integer),
        required("node", sa.Text),
        sa.Column("session", sa.Text),
        sa.Column("cause", sa.BigInteger),
        required("batch", sa.BigInteger),
        required("body", sa.LargeBinary),
        required("digests", sa.LargeBinary),
        required("link", sa.LargeBinary),
        sa.PrimaryKeyConstraint("position"),
    )
    op.create_table(
        "texts",
        required("position", sa.BigInteger),
        required("slot", sa.Text),
        required("salt", sa.LargeBinary),
        required("words", sa.Text),
        sa.PrimaryKeyConstraint("position", "slot"),
    )
    op.create_table(
        "answers",
        required("key", sa.Text),
        required("answer", sa.LargeBinary),
        sa.PrimaryKeyConstraint("key"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "snapshots",
        required("fold_version", sa.Text),
        required("position", sa.BigInteger),
        required("seal", sa.LargeBinary),
        required("state", sa.LargeBinary),
        sa.PrimaryKeyConstraint("fold_version", "position"),
    )
    op.create_table(
        "spans",
        required("last", POSITION),
        required("earliest", sa.BigInteger),
        sa.PrimaryKeyConstraint("last"),
    )
    for column in ("type", "session", "cause"):
        present = None if column == "type" else sa.column(column).is_not(None)
        op.create_index(
            f"events_by_{column}",
            "events",
            [column, "position"],
            sqlite_where=present,
            postgresql_where=present,
        )
    for guard in GUARDS[op.get_context().dialect.name]:
        op.execute(guard)
