"""The rules of a run: from the seed and the reports due, each island's next orders.

Epoch 0 is the first population. Each later epoch is `migration.every` generations. The orders for
epoch e rest on the reports of epoch e - 1 - lag and on nothing later, so the order in which
reports arrive cannot change the result.
"""

import math
from typing import NamedTuple

import numpy as np

from islands.archipelago.ledger import Ledger, meets
from islands.archipelago.messages import Order, Report, Score
from islands.archipelago.migration import Migrants
from islands.archipelago.model import UNLIMITED, Model
from islands.core.types import Plain


class _Due(NamedTuple):
    """What the planner keeps of a complete epoch."""

    best: Score
    stalled_generations: int
    emigrants: list[Migrants | None]


class Planner:
    def __init__(self, model: Model, ledger: Ledger, state: Plain | None = None) -> None:
        self._model = model
        self._ledger = ledger
        self._first = [island.population for island in model.islands]
        self._batch = [island.algorithm.batch_size(island.population) for island in model.islands]
        self._shares = budget_shares(model.stop.evaluations, self._first, self._batch)
        self._sources = model.topology.sources(len(model.islands), model.seed, 0)
        self._complete = 0
        self._waiting: dict[int, list[Report]] = {}
        self._due: dict[int, _Due] = {}
        if state is not None:
            self._complete = state["complete"]
            for report in map(Report.restore, state["waiting"]):
                self._waiting.setdefault(report.epoch, []).append(report)
            for epoch, (best, stalled, emigrants) in state["due"]:
                restored = [group and Migrants(*group) for group in emigrants]
                self._due[epoch] = _Due((best[0], best[1]), stalled, restored)
        self._ordered = self._complete

    def state(self) -> Plain:
        waiting = [report for reports in self._waiting.values() for report in reports]
        return {"complete": self._complete, "waiting": waiting, "due": list(self._due.items())}

    def take(self, reports: list[Report]) -> None:
        for report in reports:
            self._waiting.setdefault(report.epoch, []).append(report)
        while len(self._waiting.get(self._complete, ())) == len(self._first):
            complete = sorted(self._waiting.pop(self._complete))
            self._ledger.enter(complete)
            stalled = min(r.generation for r in complete) - self._ledger.best_generation
            emigrants = [report.emigrants for report in complete]
            self._due[self._complete] = _Due(self._ledger.best, stalled, emigrants)
            self._due.pop(self._complete - 1 - self._model.migration.lag, None)
            self._complete += 1

    def close(self, unfinished: list[Report]) -> None:
        """Enter the epochs that not every island completed."""
        for report in unfinished:
            self._waiting.setdefault(report.epoch, []).append(report)
        for epoch in sorted(self._waiting):
            self._ledger.enter(sorted(self._waiting.pop(epoch)))

    def new_orders(self) -> list[Order]:
        """The orders that have become possible since the last call."""
        orders = []
        while self._ordered == 0 or (self._basis(self._ordered) and not self.stop_reason()):
            orders += self._orders(self._ordered)
            self._ordered += 1
        return orders

    def stop_reason(self) -> str | None:
        """Why the next epoch is not ordered. The budgets are not among these reasons."""
        due, stop = self._basis(self._ordered), self._model.stop
        if due is None:
            return None
        if due.best[0] == math.inf:
            return "failed"
        if meets(due.best, stop.target, self._model.problem.sign):
            return "target"
        if stop.stagnation is not None and due.stalled_generations >= stop.stagnation:
            return "stagnation"
        return None

    def _basis(self, epoch: int) -> _Due | None:
        return self._due.get(max(epoch - 1 - self._model.migration.lag, 0))

    def _orders(self, epoch: int) -> list[Order]:
        model, due = self._model, self._basis(epoch)
        if model.topology.changes:
            self._sources = model.topology.sources(len(self._first), model.seed, epoch)
        generations = UNLIMITED if model.stop.generations is None else model.stop.generations
        return [
            Order(
                island,
                epoch,
                self._first[island] + epoch * model.migration.every * self._batch[island],
                self._shares[island],
                generations,
                due and _together([due.emigrants[source] for source in sources]),
            )
            for island, sources in enumerate(self._sources)
        ]


def _together(groups: list[Migrants | None]) -> Migrants | None:
    if len(groups) == 1:
        return groups[0]
    present = [group for group in groups if group is not None]
    return Migrants(*map(np.concatenate, zip(*present, strict=True))) if present else None


def budget_shares(budget: int | None, first: list[int], batch: list[int]) -> list[int]:
    """Each island's part of the first `budget` evaluations, taken by generation, then island."""
    if budget is None:
        return [UNLIMITED] * len(first)
    if budget < sum(first):
        shares, left, last_generation = [0] * len(first), budget, first
    else:
        generations, left = divmod(budget - sum(first), sum(batch))
        shares = [size + generations * step for size, step in zip(first, batch, strict=True)]
        last_generation = batch
    for island, size in enumerate(last_generation):
        shares[island] += min(size, left)
        left -= min(size, left)
    return shares
