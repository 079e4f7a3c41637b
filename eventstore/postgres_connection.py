"""A PostgreSQL connection that gives up on a silent server.

The server's own timeouts cannot end a wait for a server that is frozen, and TCP's cannot while its
machine still acknowledges packets.
"""

import time
from collections.abc import Generator
from typing import Any, TypeVar

import psycopg

T = TypeVar("T")


class Silent(psycopg.OperationalError):
    pass


class BoundedConnection(psycopg.Connection[Any]):
    patience: float = 5  # Seconds without a byte from the server.

    def wait(self, gen: Generator[Any, Any, T], *arguments: Any, **options: Any) -> T:
        return super().wait(self._bounded(gen), *arguments, **options)

    def _bounded(self, exchange: Generator[Any, Any, T]) -> Generator[Any, Any, T]:
        """psycopg resumes an exchange when its socket is ready, and every tenth of a second if it is not."""
        heard = time.monotonic()
        try:
            awaited = next(exchange)
            while True:
                if ready := (yield awaited):
                    heard = time.monotonic()
                elif time.monotonic() > heard + self.patience:
                    self.close()
                    raise Silent(f"the server did not answer within {self.patience:g} s")
                awaited = exchange.send(ready)
        except StopIteration as finished:
            result: T = finished.value
            return result
