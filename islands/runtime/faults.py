"""What can break into a run: a lost process, Ctrl-C and SIGTERM."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from types import FrameType

from islands.runtime.signals import handling

MOST_LOSSES_IN_A_ROW = 5
"""Losses with no progress between them, after which the fault is taken to be the run's own."""
GRACE_SECONDS = 1.0
"""How long work gets to reach a point where it can be saved, before it is abandoned."""


class WorkerLost(Exception):
    """An actor or its node has died."""


@contextlib.contextmanager
def interruptions() -> Iterator[threading.Event]:
    """An event that Ctrl-C, SIGTERM or a hang-up sets. `KeyboardInterrupt` soon follows."""
    requested, main = threading.Event(), threading.main_thread()
    if threading.current_thread() is not main:
        yield requested
        return
    timer = threading.Timer(GRACE_SECONDS, signal.pthread_kill, (main.ident, signal.SIGINT))

    def on_signal(number: int, frame: FrameType | None) -> None:
        if requested.is_set():
            timer.cancel()
            raise KeyboardInterrupt
        requested.set()
        timer.start()

    numbers = [signal.SIGINT, signal.SIGTERM]
    numbers += [signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) == signal.SIG_DFL)  # not in nohup
    with handling(dict.fromkeys(numbers, on_signal)):
        try:
            yield requested
        finally:
            timer.cancel()
