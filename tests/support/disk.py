"""A full disk, as one running process meets it."""

from contextlib import contextmanager

import psutil

from tests.support.programs import missing


@contextmanager
def full_disk(pid, file_bytes=0):
    """Within the block, the process can write to no file beyond its first `file_bytes`."""
    if not hasattr(psutil, "RLIMIT_FSIZE"):
        missing("this system cannot limit the size of a process's files")
    process = psutil.Process(pid)
    before = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (file_bytes, before[1]))
    yield
    process.rlimit(psutil.RLIMIT_FSIZE, before)
