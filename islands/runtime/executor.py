"""An executor holds a run's islands somewhere. A run can move to another at any checkpoint."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from islands.archipelago.archipelago import RunResult, Slice

SLOW_START_SECONDS = 20


class Watcher:
    """Is told how a run goes. This one ignores it."""

    def notice(self, text: str) -> None:
        pass

    def progress(self, progress: Slice, seconds: float) -> None:
        pass

    def tally(self, what: str, done: int, total: int) -> None:
        """How many of a sweep's runs are done."""


class Advancing(Protocol):
    def advance(self, seconds: float, with_state: bool) -> Slice: ...

    def close(self) -> RunResult: ...


@dataclass
class Executor:
    archipelago: Advancing
    should_move: Callable[[], bool] = lambda: False
    """Called after every slice."""
    leave: Callable[[bool], None] = lambda reusable: None
    """Gives back what the executor holds, and is told whether all of it is fit to use again."""
    before_move: Callable[[], None] = lambda: None


class Transport(Protocol):
    """Sends calls to a group of workers, each of which has at most one under way."""

    def send(self, worker: int, method: str, *arguments: Any) -> None: ...

    def receive(self, timeout: float) -> dict[int, Any]:
        """The answers that have come, by worker. A dead worker's answer is a `WorkerLost`."""


@dataclass
class Controls:
    watcher: Watcher
    interrupted: threading.Event
    _has_explained_the_wait: bool = False

    def waiting_for_actors(self, seconds: float) -> None:
        if self.interrupted.is_set():
            raise KeyboardInterrupt
        if seconds > SLOW_START_SECONDS and not self._has_explained_the_wait:
            self._has_explained_the_wait = True
            self.watcher.notice("Waiting for Ray to find free resources for the actors.")
