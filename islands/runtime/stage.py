"""A stage is one placement of a run's islands. The run can move between stages at any state."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from islands.archipelago.archipelago import Ending, Progress
from islands.archipelago.messages import Standing
from islands.core.types import Plain


class Watcher:
    """Is told how a run goes. This one ignores it."""

    def notice(self, text: str) -> None:
        pass

    def progress(self, standings: list[Standing], seconds: float) -> None:
        pass

    def tally(self, what: str, done: int, total: int) -> None:
        """How many of a sweep's runs are done."""


class Engine(Protocol):
    def advance(self, seconds: float, with_state: bool) -> Progress: ...

    def close(self) -> Ending: ...


@dataclass
class Stage:
    engine: Engine
    should_move: Callable[[], bool] = lambda: False
    leave: Callable[[bool], None] = lambda sound: None
    """Gives back what the stage holds, and is told whether all of it is fit to use again."""


class Placement(Protocol):
    def stage(self, state: Plain | None, after_loss: bool) -> Stage:
        """The best stage for the run now, given what earlier stages have shown."""


@dataclass(frozen=True)
class Surroundings:
    watcher: Watcher
    interrupted: threading.Event
