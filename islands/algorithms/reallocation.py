"""Moving the budget to the islands that are paying off."""

import heapq
from collections.abc import Sequence

from islands.algorithms.allocation import Allocation, BudgetAllocator, IslandStats
from islands.algorithms.record import gap
from islands.core.types import Plain, Stream

BONUS = 5.0
"""What the island that improves fastest on the run's best adds to its claim, as a multiple."""
BONUS_KEPT = 0.7
"""The part of its bonus that an island keeps through an epoch of work."""


class Reallocation(BudgetAllocator):
    """Islands earn credit in proportion to their claims, and spend it a population at a time."""

    def allocate(
        self, memory: Plain, stats: Sequence[IslandStats], even: Allocation, stream: Stream
    ) -> Allocation:
        count, best = len(stats), min(own.best for own in stats)
        if not memory:
            memory |= {"best": best, "heat": [0.0] * count, "credit": [0.0] * count}
        before, memory["best"] = tuple(memory["best"]), best
        rates = [
            gap(before, own.best) / own.evaluations if own.evaluations and own.best < before else 0
            for own in stats
        ]
        bonuses, fastest, claims = memory["heat"], max(rates), []
        for island, (own, rate) in enumerate(zip(stats, rates, strict=True)):
            if own.evaluations:
                success = 1.0 if rate == fastest > 0 else rate and rate / fastest
                bonuses[island] = max(bonuses[island] * BONUS_KEPT, success)
            claims.append(own.priority * (1 + BONUS * bonuses[island]))
        if not any(claims):
            return even

        unit = sum(even.batches) / sum(claims)
        debts = [(-memory["credit"][i] - claim * unit, i) for i, claim in enumerate(claims)]
        heapq.heapify(debts)
        batches = [0] * count
        for lot in even.batches:
            debt, island = debts[0]
            batches[island] += lot
            heapq.heapreplace(debts, (debt + lot, island))
        for debt, island in debts:
            memory["credit"][island] = -debt
        return Allocation(batches, even.settings)
