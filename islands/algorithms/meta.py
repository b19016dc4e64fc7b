"""Meta-evolution: islands compete with different settings of their mutation."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from islands.algorithms.allocation import Allocation, BudgetAllocator, IslandStats
from islands.algorithms.generational import Generational
from islands.algorithms.state import State
from islands.core.streams import numpy_generator
from islands.core.types import Genomes, Plain, Stream
from islands.errors import BadInput
from islands.operators.operator import Mutation
from islands.spaces.space import Space

VARIATION = 0.5
"""The deviation of the change in a setting's logarithm."""
PREFIX = "mutation."


class Contest(BudgetAllocator):
    """The weaker half of the islands take over the stronger half's settings, varied."""

    def __init__(self, least_islands: int = 1) -> None:
        self.least_islands = least_islands

    def allocate(
        self, memory: Plain, stats: Sequence[IslandStats], even: Allocation, stream: Stream
    ) -> Allocation:
        rng = numpy_generator(stream)
        tried = [_settings(own.metrics) for own in stats]
        entrants = [i for i in rng.permutation(len(stats)).tolist() if tried[i]]
        # Where none gains, the smallest win: otherwise the settings would drift far and for long.
        entrants.sort(key=lambda i: (stats[i].best, math.prod(tried[i].values())))
        settings, winners = list(even.settings), (len(entrants) + 1) // 2
        for winner, loser in zip(entrants, entrants[winners:], strict=False):
            varied = {k: v * math.exp(VARIATION * rng.normal()) for k, v in tried[winner].items()}
            settings[loser] = {"offered": varied}
        return Allocation(even.batches, settings)


@dataclass(frozen=True)
class Meta(Generational):
    def check(self, space: Space, population: int) -> None:
        super().check(space, population)
        if not self.mutation.hyperparameters(space):
            raise BadInput("algorithm=meta needs a mutation with a rate or a radius to tune.")

    def allocator(self, space: Space) -> BudgetAllocator:
        return Contest(least_islands=2)

    def begin(self, state: State[Space]) -> None:
        tunable = self.mutation.hyperparameters(state.space)
        state.memory["settings"] = {name: setting.value for name, setting in tunable.items()}

    def ask(self, state: State[Space]) -> Genomes:
        memory = state.memory
        if offered := memory.pop("offered", None):
            memory["settings"] = {
                name: setting.nearest(offered.get(name, memory["settings"][name]))
                for name, setting in self.mutation.hyperparameters(state.space).items()
            }
        mutation = _tuned(self.mutation, *memory["settings"].items())
        return self.breed(state, mutation)

    def metrics(self, state: State[Space]) -> dict[str, float]:
        return {PREFIX + name: value for name, value in state.memory["settings"].items()}


@functools.lru_cache(maxsize=1024)
def _tuned(mutation: Mutation, *settings: tuple[str, float]) -> Mutation:
    return dataclasses.replace(mutation, **dict(settings))  # type: ignore[type-var]


def _settings(metrics: dict[str, float]) -> dict[str, float]:
    return {name.removeprefix(PREFIX): v for name, v in metrics.items() if name.startswith(PREFIX)}
