"""Folding a log into state, from the nearest snapshot that these very folds made."""

from hashlib import sha256
from importlib.resources import files

import msgspec

from eventstore.log import Log
from projections.folds.registry import evolve
from projections.folds.state import State

encode_state = msgspec.json.Encoder().encode
decode_state = msgspec.json.Decoder(State).decode


def _source_digest(*packages: str) -> str:
    sources = [source for package in packages for source in files(package).iterdir() if source.is_file()]
    return sha256(b"".join(sorted(source.read_bytes() for source in sources))).hexdigest()[:16]


# Nobody has to remember to raise it: any change to a fold or an event sets the old snapshots aside.
FOLD_VERSION = _source_digest("projections.folds", "eventstore.events")


def nearest_snapshot(log: Log, until: int | None = None) -> State:
    snapshot = log.snapshot(FOLD_VERSION, until)
    return decode_state(snapshot.state) if snapshot else State()


def fold(log: Log, until: int | None = None) -> State:
    """The state just after the event at `until`, or after the last one."""
    state = nearest_snapshot(log, until)
    for record in log.read(state.position, until):
        evolve(state, record)
    return state
