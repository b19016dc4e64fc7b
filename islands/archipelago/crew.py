"""The islands at work. The runtime can replace both the crew and its evaluator."""

import os
import socket
import time
from collections.abc import Iterable, Sequence
from typing import Protocol

from islands.archipelago.island import Island
from islands.archipelago.messages import Closing, Order, Report, Standing
from islands.archipelago.model import Model
from islands.core.types import Plain
from islands.problems.problem import Problem


class Evaluator(Protocol):
    def serve(self, islands: Sequence[Island], deadline: float) -> bool:
        """Answer the islands' requests, for a while. True if none has a request left."""


class Crew(Protocol):
    @property
    def idle(self) -> bool:
        """Whether every island has done all that its orders allow."""

    def work(self, orders: list[Order], deadline: float) -> list[Report]:
        """Pass on orders, and work until there are reports or the deadline has passed."""

    def settle(self) -> list[Report]:
        """Bring the islands to rest, so that their states belong together."""

    def standings(self) -> list[Standing]: ...

    def processes(self) -> list[str]:
        """Each island's host and process id."""

    def states(self) -> list[Plain]: ...

    def close(self) -> list[Closing]: ...


class InlineEvaluator:
    """Evaluates in this process, a generation of each island in turn."""

    def __init__(self, problem: Problem) -> None:
        self._assess = problem.assess

    def serve(self, islands: Sequence[Island], deadline: float) -> bool:
        while True:
            idle = True
            for island in islands:
                if (genomes := island.request()) is not None:
                    island.receive(*self._assess(genomes))
                    idle = False
            if idle or time.monotonic() >= deadline:
                return idle


class LocalCrew:
    """Some of a run's islands, or all of them, in this process."""

    def __init__(
        self,
        model: Model,
        members: Iterable[int],
        states: Sequence[Plain] | None,
        evaluator: Evaluator,
    ) -> None:
        self._by_index = {
            index: Island(model, index, states[place] if states else None)
            for place, index in enumerate(members)
        }
        self._islands = list(self._by_index.values())
        self._evaluator = evaluator
        self.idle = True

    def work(self, orders: list[Order], deadline: float) -> list[Report]:
        for order in orders:
            self._by_index[order.island].orders.append(order)
        self.idle = self._evaluator.serve(self._islands, deadline)
        return self.settle()

    def settle(self) -> list[Report]:
        reports = []
        for island in self._islands:
            reports += island.reports
            island.reports.clear()
        return reports

    def standings(self) -> list[Standing]:
        return [island.standing() for island in self._islands]

    def processes(self) -> list[str]:
        return [f"{socket.gethostname()}:{os.getpid()}"] * len(self._islands)

    def states(self) -> list[Plain]:
        return [island.state() for island in self._islands]

    def close(self) -> list[Closing]:
        return [island.close() for island in self._islands]
