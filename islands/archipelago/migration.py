"""Who leaves an island, and whom the newcomers replace."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Le

from islands.core.calls import is_unchanged
from islands.core.fronts import front_of
from islands.core.jit import kernel
from islands.core.ordering import VIOLATION, beats, ranked
from islands.core.population import Population
from islands.core.rng import Rng
from islands.core.streams import distinct
from islands.core.types import Count, CountOrZero, Indices, Scores, Stream
from islands.errors import BadInput


@dataclass(frozen=True)
class Migration:
    """A migration policy. A subclass overrides `emigrants`, `places` or both."""

    every: Count = 10
    size: CountOrZero = 1
    lag: Annotated[int, Ge(0), Le(1000)] = 0
    leave: Literal["best", "random", "record"] = "best"
    replace: Literal["worst", "worse", "random"] = "worst"

    @property
    def has_own_places(self) -> bool:
        return not is_unchanged(self, Migration, "places")

    def emigrants(self, population: Population, rng: Rng) -> Indices:
        """The rows of those who leave, as copies. With several objectives, from the front."""
        scores, at_random = population.scores, self.leave == "random"
        if not population.has_several_objectives:
            return _emigrants(scores, self.size, at_random, rng.stream)
        front = front_of(scores)
        return front[_emigrants(scores[front], self.size, at_random, rng.stream)]

    def places(self, population: Population, migrants: Population, rng: Rng) -> Indices:
        """For each migrant, the row of the population that it takes, or -1 to turn it away."""
        if not population.has_several_objectives:
            at_random, only_worse = self.replace == "random", self.replace == "worse"
            return _places(population.scores, migrants.scores, at_random, only_worse, rng.stream)
        # The migrants that survive by rank and crowding take the rows of those who do not.
        survives = np.zeros(len(migrants) + len(population), bool)
        survives[(migrants + population).ranking(len(population))] = True
        places = np.full(len(migrants), -1)
        places[survives[: len(migrants)]] = np.flatnonzero(~survives[len(migrants) :])
        return places


@dataclass(frozen=True)
class CheckedMigration(Migration):
    """A policy of the user's, with a check of what it returns."""

    policy: Migration = Migration()

    @classmethod
    def of(cls, policy: Migration) -> "CheckedMigration":
        return cls(policy.every, policy.size, policy.lag, policy.leave, policy.replace, policy)

    def emigrants(self, population: Population, rng: Rng) -> Indices:
        rows = self._rows(
            "emigrants", self.policy.emigrants(population[:], rng), 0, len(population)
        )
        return rows[~population.failed[rows]]

    def places(self, population: Population, migrants: Population, rng: Rng) -> Indices:
        returned = self.policy.places(population[:], migrants[:], rng)
        places = self._rows("places", returned, -1, len(population))
        if len(places) != len(migrants) or np.bincount(places[places >= 0]).max(initial=0) > 1:
            raise BadInput(
                f"{type(self.policy).__name__}.places returned {places.tolist()!s:.80} for "
                f"{len(migrants)} migrants. Each needs a row of its own, or -1."
            )
        return places

    def _rows(self, method: str, returned: Any, low: int, end: int) -> Indices:
        rows = np.atleast_1d(returned)
        are_rows = rows.dtype.kind in "iu" and np.all((low <= rows) & (rows < end))
        if rows.ndim != 1 or (rows.size and not are_rows):
            raise BadInput(
                f"{type(self.policy).__name__}.{method} returned {returned!r:.80}, not a list of "
                f"integers from {low} to {end - 1}."
            )
        return rows.astype(np.int64)


@kernel
def _emigrants(scores: Scores, size: int, at_random: bool, stream: Stream) -> Indices:
    rows = distinct(stream, len(scores), len(scores)) if at_random else ranked(scores, size, False)
    count = 0
    for row in rows:
        if count < size and scores[row, VIOLATION] < math.inf:
            rows[count] = row
            count += 1
    return rows[:count]


@kernel
def _places(
    scores: Scores, migrants: Scores, at_random: bool, only_worse: bool, stream: Stream
) -> Indices:
    size = len(scores)
    newcomers = ranked(migrants, size, False)
    rows = distinct(stream, size, size) if at_random else ranked(scores, len(newcomers), True)
    best = ranked(scores, 1, False)[0]
    places, admitted = np.full(len(migrants), -1), 0
    for row in rows:
        if admitted == len(newcomers):
            break
        # The island's own best gives way only to a better one, whatever the policy.
        if not (only_worse or row == best) or beats(migrants, newcomers[admitted], scores, row):
            places[newcomers[admitted]] = row
            admitted += 1
    return places
