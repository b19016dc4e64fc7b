"""Running a function that owns its loop, one request at a time."""

import threading
import warnings
import weakref
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

import numpy as np

from islands.core.types import Floats

Evaluate = Callable[[Floats], Floats]
"""Takes a row per point, and gives a row of results per point."""
THREAD_NAME = "islands-library"
_SECONDS_TO_UNWIND = 5
_WARNING_HOOKS = ("showwarning", "_showwarnmsg_impl")
"""What `warnings.catch_warnings` puts back, besides the filters."""


class _Closed(BaseException):
    """Unwinds the library. It is no `Exception`, so that the library does not catch it."""


class LibraryThread:
    """Runs `function(evaluate)`, which is paused in each call of `evaluate` until it is answered.

    The caller waits while the function runs, so timing cannot change a result. The thread ends
    when this object is dropped, so `function` must hold no reference to its owner.
    """

    def __init__(self, function: Callable[[Evaluate], None]) -> None:
        self._answers: SimpleQueue[Floats | None] = SimpleQueue()
        self._requests: SimpleQueue[Floats | BaseException | None] = SimpleQueue()
        arguments = function, self._requests, self._answers
        thread = threading.Thread(target=_run, args=arguments, name=THREAD_NAME, daemon=True)
        self.close = weakref.finalize(self, _close, thread, self._answers)
        self.request = self._next_request(thread.start)
        """The points that the function is waiting for, or None once it has returned."""

    def answer(self, results: Floats) -> None:
        """Let the function go on to its next request. Raises what the function raises."""
        self.request = self._next_request(lambda: self._answers.put(results))

    def _next_request(self, resume: Callable[[], None]) -> Floats | None:
        with _QuietLibrary():
            resume()
            request = self._requests.get()
        if isinstance(request, np.ndarray):
            return request
        self.close()
        if request is not None:
            raise request
        return None


def _run(
    function: Callable[[Evaluate], None],
    requests: SimpleQueue[Floats | BaseException | None],
    answers: SimpleQueue[Floats | None],
) -> None:
    def evaluate(points: Floats) -> Floats:
        requests.put(points)
        if (results := answers.get()) is None:
            answers.put(None)  # for a library that calls again while it unwinds
            raise _Closed
        return results

    try:
        with np.errstate(all="ignore"):  # numpy keeps this by thread
            function(evaluate)
    except _Closed:
        pass
    except BaseException as error:
        requests.put(error)
    else:
        requests.put(None)


def _close(thread: threading.Thread, answers: SimpleQueue[Floats | None]) -> None:
    with _QuietLibrary():
        answers.put(None)
        # The garbage collector may call this anywhere, even under a lock that the thread needs.
        if thread.is_alive() and not _is_in_library():
            thread.join(_SECONDS_TO_UNWIND)


def _is_in_library() -> bool:
    return threading.current_thread().name == THREAD_NAME


class _MatchesInLibrary(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return _is_in_library()


class _LibraryWarning(Warning, metaclass=_MatchesInLibrary):
    """As the category of a filter, it matches every warning that a library's thread issues."""


class _QuietLibrary:
    """Ignores the library's warnings, and undoes what it does to the filters.

    All threads share the filters, and a library may be paused inside `catch_warnings`. That class
    would not do here: each use makes Python show again the warnings that it has shown once.
    """

    def __enter__(self) -> None:
        shared: dict[str, Any] = vars(warnings)
        self._saved = {name: shared[name] for name in ("filters", *_WARNING_HOOKS)}
        shared["filters"] = [("ignore", None, _LibraryWarning, None, 0), *warnings.filters]

    def __exit__(self, *_: object) -> None:
        vars(warnings).update(self._saved)
