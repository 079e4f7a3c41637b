"""Folding a log into state, starting from the nearest snapshot that the same code made."""

import ast
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from importlib.util import cache_from_source
from pathlib import Path

import msgspec

from eventstore import events
from eventstore.log import Log
from projections import folds
from projections.folds.registry import evolve
from projections.folds.state import State

encode_state = msgspec.json.Encoder().encode
decode_state = msgspec.json.Decoder(State).decode

_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)


def code_digest(sources: Iterable[bytes]) -> str:
    """A digest of Python source that comments, docstrings and layout do not change."""
    digest = sha256()
    for source in sources:
        for node in ast.walk(tree := ast.parse(source)):
            if isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
                del node.body[0]
        digest.update(ast.dump(tree).encode())
    return digest.hexdigest()[:16]


def _fold_version() -> str:
    """Parsing would slow every CLI call, so the digest is kept beside Python's own cache of this module."""
    folders = (Path(package.__path__[0]) for package in (folds, events))
    sources = [file.read_bytes() for folder in folders for file in sorted(folder.rglob("*.py"))]
    cache = Path(cache_from_source(__file__)).with_suffix(".digest")
    stamp = sha256(b"".join([*sources, Path(__file__).read_bytes()])).hexdigest()
    with suppress(OSError, ValueError):
        digest, cached_for = cache.read_text(encoding="ascii").split()
        if cached_for == stamp:
            return digest
    digest = code_digest(sources)
    with suppress(OSError):  # In a read-only installation, each start parses again.
        cache.parent.mkdir(parents=True, exist_ok=True)
        cache.write_text(f"{digest} {stamp}", encoding="ascii")
    return digest


# Any change to the code of a fold or an event sets the old snapshots aside, and nobody has to remember it.
FOLD_VERSION = _fold_version()


def nearest_snapshot(log: Log, until: int | None = None) -> State:
    snapshot = log.snapshot(FOLD_VERSION, until)
    return decode_state(snapshot.state) if snapshot else State()


def fold(log: Log, until: int | None = None) -> State:
    """The state just after the event at `until`, or after the last one."""
    state = nearest_snapshot(log, until)
    for record in log.read(state.position, until):
        evolve(state, record)
    return state
