"""The system's file events for a large folder. They only say when listing it again is worth the time."""

import logging
import sys
import threading
from collections.abc import Callable

import watchfiles

STEP_MILLISECONDS = 100
# Linux needs a watch for each folder anyway, so naming them keeps `node_modules` from using up the user's.
_WHOLE_TREES = sys.platform != "linux"

logger = logging.getLogger(__name__)
logging.getLogger("watchfiles").setLevel(logging.WARNING)


class FolderEvents:
    """Listens in a thread until it is closed. `folders` begins with the one that holds the others."""

    def __init__(self, folders: list[str], matters: Callable[[watchfiles.Change, str], bool]) -> None:
        self.folders = folders
        self.heard = False  # An event has come, so this file system gives them.
        self._stirred = threading.Event()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._listen, args=[matters], name="file events")
        self._thread.start()

    @property
    def listening(self) -> bool:
        return self._thread.is_alive()

    def take(self) -> bool:
        """Whether anything may have changed since the last call. List the folder afterwards."""
        if stirred := self._stirred.is_set():
            self._stirred.clear()
        return stirred

    def close(self) -> None:
        self._closed.set()

    def _listen(self, matters: Callable[[watchfiles.Change, str], bool]) -> None:
        batches = watchfiles.watch(
            *(self.folders[:1] if _WHOLE_TREES else self.folders),
            watch_filter=matters,
            debounce=5 * STEP_MILLISECONDS,
            step=STEP_MILLISECONDS,
            stop_event=self._closed,
            rust_timeout=5 * STEP_MILLISECONDS,
            yield_on_timeout=True,
            force_polling=False,
            recursive=_WHOLE_TREES,
        )
        try:
            for count, changes in enumerate(batches):
                self.heard |= bool(changes)
                # Something may have changed between the last listing and the start of listening.
                if changes or count == 0:
                    self._stirred.set()
                if not threading.main_thread().is_alive():
                    return
        except (OSError, RuntimeError) as error:
            logger.warning(
                "No file events for %s, so it is listed again and again: %s", self.folders[0], error
            )
