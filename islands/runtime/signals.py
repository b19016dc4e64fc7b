"""Signal handlers that hold for a while, and that forked children do not inherit.

A `multiprocessing.Pool` ends its workers with SIGTERM, and waits for ever if they handle it.
"""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator, Mapping
from typing import Any

_for_children: dict[int, Any] = {}
_forking = threading.local()


@contextlib.contextmanager
def handling(handlers: Mapping[int, Any]) -> Iterator[None]:
    earlier = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    earlier = {number: signal.SIG_DFL if own is None else own for number, own in earlier.items()}
    outermost = earlier.keys() - _for_children.keys()
    _for_children.update({number: earlier[number] for number in outermost})
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        for number in outermost:
            _for_children.pop(number, None)


def let_children_be_terminated() -> None:
    """For a process whose handler of SIGTERM is another library's."""
    _for_children[signal.SIGTERM] = signal.SIG_DFL


def _before_fork() -> None:
    # Python would drop a signal that reached the child before its handlers were put back.
    _forking.mask = signal.pthread_sigmask(signal.SIG_BLOCK, list(_for_children))


def _after_fork() -> None:
    signal.pthread_sigmask(signal.SIG_SETMASK, _forking.mask)


def _in_child() -> None:
    while _for_children:
        signal.signal(*_for_children.popitem())
    _after_fork()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)
