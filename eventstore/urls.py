"""Which database a URL names."""

from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from eventstore.errors import LogError


def file_url(path: Path) -> str:
    """The URL of a SQLite log, whatever characters its path holds."""
    return URL.create("sqlite", database=str(path)).render_as_string()


def locate(url: str) -> Path | URL:
    """The path of a SQLite log, or the address of a PostgreSQL one."""
    advice = "Write it as sqlite:///PATH or postgresql://USER@HOST/DATABASE."
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        # Not repeated, since it may hold a password.
        raise LogError(f"The log's address is not a URL. {advice}") from None
    if parsed.get_backend_name() in ("postgresql", "postgres"):
        return parsed
    if parsed.get_backend_name() == "sqlite" and parsed.database and parsed.database != ":memory:":
        return Path(parsed.database).expanduser()
    raise LogError(f"A log cannot be kept at {parsed.set(query={})}. {advice}")
