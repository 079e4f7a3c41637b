"""The second format: a stored answer knows its request, and when it may be forgotten."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"

THIRTY_DAYS = 30 * 86_400 * 1_000_000


def upgrade() -> None:
    op.add_column("answers", sa.Column("request", sa.Text))
    op.add_column("answers", sa.Column("expires", sa.BigInteger))
    # The keys of `import dsh` never expire: they keep a second import from adding the same events again.
    latest = "(SELECT time FROM events ORDER BY position DESC LIMIT 1)"
    op.execute(f"UPDATE answers SET expires = {latest} + {THIRTY_DAYS} WHERE substr(key, 1, 7) <> 'import:'")
    expiring = sa.column("expires").is_not(None)
    op.create_index(
        "answers_by_expiry", "answers", ["expires"], sqlite_where=expiring, postgresql_where=expiring
    )
    if op.get_context().dialect.name == "postgresql":
        # Erasing deletes words one slot at a time, and records that it did.
        op.execute(
            "CREATE TRIGGER texts_no_truncate BEFORE TRUNCATE ON texts EXECUTE FUNCTION events_guard()"
        )
