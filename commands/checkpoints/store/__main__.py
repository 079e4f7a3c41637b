"""The worker process. It calls each function that arrives on stdin, and ends when stdin does.

So it outlives a killed service only for as long as its last piece of work takes.
"""

import pickle
import signal
import sys
from contextlib import suppress

import commands.checkpoints.store.taking  # noqa: F401 - loaded while the first write is still to come
from commands.checkpoints.store.entries import CannotCheckpoint

signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the service.
with suppress(EOFError, BrokenPipeError), open(sys.stdout.fileno(), "wb", closefd=False) as answers:
    while True:
        work, arguments = pickle.load(sys.stdin.buffer)
        try:
            answer = work(*arguments)
        except CannotCheckpoint as error:
            answer = error
        pickle.dump(answer, answers)
        answers.flush()
