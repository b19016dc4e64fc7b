"""The islands' open requests, whose rows are evaluated elsewhere and in any order.

An island gets its request back whole and in order, so timing cannot change the search.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.archipelago.island import Island
from islands.archipelago.messages import Activity
from islands.core.evaluations import Evaluations
from islands.core.types import Genomes, Plain
from islands.problems.problem import Occasion, Problem

_REPEAT = "This point had already been evaluated."


@dataclass
class Request:
    genomes: Genomes
    occasion: Occasion | None = None
    keys: list[bytes] | None = None
    """Rows with equal keys are evaluated once."""
    unsent: deque[int] = field(default_factory=deque)
    rows: list[int] = field(default_factory=list)
    """Those that are evaluated, in the order of `parts`."""
    parts: list[Evaluations] = field(default_factory=list)

    @property
    def is_complete(self) -> bool:
        return len(self.rows) == len(self.genomes)

    def add(self, rows: list[int], part: Evaluations) -> None:
        part.genomes = self.genomes[rows]
        self.rows += rows
        self.parts.append(part)

    def evaluations(self) -> Evaluations:
        """Those so far, in the order of their rows."""
        whole = Evaluations.joined(self.parts)
        ordered = whole.take(np.argsort(self.rows))
        ordered.repeats = whole.repeats
        return ordered


class Requests:
    """An evaluator that only tracks what is open. Whoever evaluates calls `fill`."""

    def __init__(self, problem: Problem, journal: Plain | None = None) -> None:
        self._problem = problem
        self.open: dict[Island, Request] = {}
        self.queue: deque[Request] = deque()
        """The requests that have unsent rows."""
        journal = journal or {}
        self._saved = {
            (island, first): rest for island, first, *rest in journal.get("requests", [])
        }
        self._cache: dict[bytes, Evaluations] = {}
        if journal.get("cache"):
            cached = Evaluations(**journal["cache"])
            self._cache = {bytes(key): cached.take([row]) for row, key in enumerate(cached.genomes)}
        self._followers: dict[bytes, list[tuple[Request, int]]] = {}
        """The rows that wait for an equal point's evaluation."""

    def serve(self, islands: Sequence[Island], deadline: float) -> bool:
        self.hand_over()
        for island in islands:
            if island not in self.open and (genomes := island.request()) is not None:
                self._open_request(island, genomes)
        return not self.open

    def fill(self, request: Request, rows: list[int], batch: Evaluations) -> None:
        """Take the evaluations of some rows."""
        self._problem.hide_secrets(batch)
        request.add(rows, batch)
        for place, row in enumerate(rows if request.keys else ()):
            key = (request.keys or [])[row]
            self._cache[key] = cached = batch.take([place])
            cached.genomes, cached.seconds = np.frombuffer(key, np.uint8)[None], None
            for follower, own_row in self._followers.pop(key):
                follower.add([own_row], cached.take([0]))
            cached.notes = {0: _REPEAT} if cached.failed[0] else {}

    def hand_over(self) -> bool:
        """Give the complete requests to their islands. True if there were any."""
        complete = [island for island, request in self.open.items() if request.is_complete]
        for island in complete:
            island.receive(self.open.pop(island).evaluations())
        return bool(complete)

    def conclude(self, islands: Sequence[Island]) -> None:
        for island, first, _, saved in self._undelivered():
            if islands[island].evaluations == first:
                islands[island].receive_last(Evaluations(**saved))

    def activity(self) -> Activity:
        return Activity()

    def save(self) -> Plain:
        cached = list(self._cache.values())  # their keys stand in for their genomes
        return {
            "requests": self._undelivered(),
            "cache": Evaluations.joined(cached).save() if cached else None,
        }

    def _undelivered(self) -> list[list[Any]]:
        """For each request with results: its island, its first evaluation, its rows, its batch."""
        return [[*place, *rest] for place, rest in self._saved.items()] + [
            [island.index, island.evaluations, sorted(own.rows), own.evaluations().save()]
            for island, own in self.open.items()
            if own.rows
        ]

    def _open_request(self, island: Island, genomes: Genomes) -> None:
        keys = self._problem.cache_keys(genomes)
        self.open[island] = request = Request(genomes, island.occasion(), keys)
        if saved := self._saved.pop((island.index, island.evaluations), None):
            request.add(saved[0], Evaluations(**saved[1]))
        for row in sorted(set(range(len(genomes))) - set(request.rows)):
            if not keys:
                request.unsent.append(row)
            elif keys[row] in self._cache:
                request.add([row], self._cache[keys[row]].take([0]))
            elif keys[row] in self._followers:
                self._followers[keys[row]].append((request, row))
            else:
                self._followers[keys[row]] = []
                request.unsent.append(row)
        if request.unsent:
            self.queue.append(request)
