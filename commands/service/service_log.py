"""Keeps `service.log`, where a bridge sends the output of the service that it starts, to a bounded size."""

import logging
import os
from pathlib import Path
from typing import TextIO

MAX_BYTES = 1 << 20


class BoundedOutput(logging.StreamHandler[TextIO]):
    """Logs to stderr. When `file` is over the bound, its end moves to `<file>.1`.

    The file is emptied in place: a renamed one would go on growing, since stderr stays open on it.
    """

    def __init__(self, file: Path) -> None:
        super().__init__()
        self._file = file

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._trim()
        except OSError:
            self.handleError(record)
        super().emit(record)

    def _trim(self) -> None:
        if not self._file.exists() or self._file.stat().st_size <= MAX_BYTES:
            return
        with self._file.open("r+b") as full:
            full.seek(-MAX_BYTES, os.SEEK_END)
            end = full.read()
            full.truncate(0)
        earlier = self._file.with_name(f"{self._file.name}.1")
        earlier.touch(mode=0o600)
        earlier.write_bytes(end)
