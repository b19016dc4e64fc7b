"""Evolution strategies in the classic notation, (mu/rho +, lambda): Beyer and Schwefel, 2002."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Gt, Le

from islands.algorithms.algorithm import Algorithm
from islands.algorithms.state import State
from islands.core.evaluations import Evaluations
from islands.core.jit import helper, kernel
from islands.core.ordering import beats, ranked
from islands.core.streams import below, normal
from islands.core.types import Count, Floats, Indices, Scores, Stream
from islands.errors import BadInput
from islands.spaces.bounds import Bounds, bounds_of, pulled_inside
from islands.spaces.box import Box

MOST_CORRELATED = 200
LEAST_STEP, MOST_STEP = 1e-300, 10.0
TURN = math.radians(5)
SUCCESS_RATE = 1 / 5
Individuals = tuple[Floats, Floats, Floats]
"""Their genomes, step sizes and angles."""
Rules = tuple[int, bool, bool]
"""rho, whether recombination is discrete, and whether step sizes mutate."""


@dataclass(frozen=True)
class EvolutionStrategy(Algorithm):
    """`population` is lambda. The rows are the parents; a migrant inherits its row's step sizes.

    Step sizes are in units of each variable's range, and are always recombined by averaging.
    """

    spaces = (Box,)
    mu: Count | None
    rho: Count | None
    plus: bool
    recombination: Literal["discrete", "intermediate"]
    steps: Literal["one", "each", "correlated", "one_fifth"]
    sigma: Annotated[float, Gt(0), Le(MOST_STEP)]

    def check(self, space: Box, population: int) -> None:
        mu = self._parents(population)
        if mu > population and not self.plus:
            raise BadInput(f"algorithm.mu={mu} cannot be chosen from population={population}.")
        if (self.rho or 1) > mu:
            raise BadInput(f"algorithm.rho={self.rho} is more than the {mu} parents, algorithm.mu.")
        if self.steps == "correlated" and space.length > MOST_CORRELATED:
            raise BadInput(f"algorithm.steps=correlated takes at most {MOST_CORRELATED} variables.")

    def begin(self, state: State[Box]) -> None:
        n, count = state.space.length, len(state.genomes)
        mu = self._parents(count)
        parents = np.resize(ranked(state.scores, mu, False), mu)
        state.genomes, state.scores = state.genomes[parents], state.scores[parents]
        state.memory |= {
            "lambda": count,
            "steps": np.full((mu, n if self.steps in ("each", "correlated") else 1), self.sigma),
            "angles": np.zeros((mu, n * (n - 1) // 2 if self.steps == "correlated" else 0)),
        }

    def ask(self, state: State[Box]) -> Floats:
        memory, rho = state.memory, self.rho or len(state.genomes)
        parents = state.genomes, memory["steps"], memory["angles"]
        rules = rho, self.recombination == "discrete", self.steps != "one_fifth"
        offspring, memory["new_steps"], memory["new_angles"], memory["elders"] = _breed(
            parents, memory["lambda"], rules, bounds_of(state.space), state.stream
        )
        return offspring

    def tell(self, state: State[Box], batch: Evaluations) -> None:
        memory = state.memory
        parents = [state.genomes, state.scores, memory["steps"], memory["angles"]]
        pool = [batch.genomes, batch.scores, memory["new_steps"], memory["new_angles"]]
        if self.plus:  # offspring come first, so that they win ties and can cross a plateau
            pool = [np.concatenate(pair) for pair in zip(pool, parents, strict=True)]
        chosen = ranked(pool[1], len(state.genomes), False)
        steps = pool[2][chosen]
        if self.steps == "one_fifth":
            surplus = _successes(batch.scores, state.scores, memory["elders"]) / len(batch.scores)
            surplus = (surplus - SUCCESS_RATE) / (1 - SUCCESS_RATE)
            change = math.exp(surplus / (1 + batch.genomes.shape[1] / (2 * len(batch.scores))))
            steps = np.clip(memory["steps"] * change, LEAST_STEP, MOST_STEP)
        state.genomes, state.scores = pool[0][chosen], pool[1][chosen]
        memory["steps"], memory["angles"] = steps, pool[3][chosen]

    def metrics(self, state: State[Box]) -> dict[str, float]:
        return {"step_size": float(state.memory["steps"].mean())}

    def _parents(self, population: int) -> int:
        return self.mu or max(round(population / 7), 1)


@kernel
def _successes(scores: Scores, parent_scores: Scores, elders: Indices) -> int:
    losses = np.array([beats(parent_scores, elders[i], scores, i) for i in range(len(scores))])
    return len(scores) - int(losses.sum())


@helper
def _average(child: Floats, parents: Floats, family: Indices) -> None:
    for j in range(len(child)):
        child[j] = 0.0
    for row in family:
        for j in range(len(child)):
            child[j] += parents[row, j] / len(family)


@helper
def _rotate(move: Floats, angles: Floats) -> None:
    """Turn a move in the plane of each pair of variables."""
    k = 0
    for a in range(len(move)):
        for b in range(a):
            sine, cosine = math.sin(angles[k]), math.cos(angles[k])
            move[a], move[b] = move[a] * cosine - move[b] * sine, move[a] * sine + move[b] * cosine
            k += 1


@kernel
def _breed(
    population: Individuals, count: int, rules: Rules, bounds: Bounds, stream: Stream
) -> tuple[Floats, Floats, Floats, Indices]:
    """Offspring, their step sizes and angles, and a parent of each."""
    (parents, parent_steps, parent_angles), (rho, is_discrete, adapts) = population, rules
    (mu, n), (low, high, width) = parents.shape, bounds
    genomes, elders, move = np.empty((count, n)), np.empty(count, np.int64), np.empty(n)
    steps = np.empty((count, parent_steps.shape[1]))
    angles = np.empty((count, parent_angles.shape[1]))
    has_each = steps.shape[1] > 1
    shared_rate, own_rate = adapts / math.sqrt(2 * n), has_each / math.sqrt(2 * math.sqrt(n))
    rows = np.arange(mu)
    centre, mean_steps, mean_angles = np.empty(n), steps[0].copy(), angles[0].copy()
    for i in range(count):
        for k in range(rho if rho < mu else 1):
            other = k + below(stream, mu - k)
            rows[k], rows[other] = rows[other], rows[k]
        family, elders[i] = rows[:rho], rows[0]
        if i == 0 or rho < mu:  # all the parents have the same means every time
            _average(mean_steps, parent_steps, family)
            _average(mean_angles, parent_angles, family)
            _average(centre, parents, family)
        shared = shared_rate * normal(stream)
        for j in range(steps.shape[1]):
            step = mean_steps[j] * math.exp(shared + own_rate * normal(stream))
            steps[i, j] = min(max(step, LEAST_STEP), MOST_STEP)
        for j in range(n):
            move[j] = steps[i, j * has_each] * normal(stream)
        if angles.shape[1]:
            for k in range(angles.shape[1]):
                angles[i, k] = mean_angles[k] + TURN * normal(stream)
            _rotate(move, angles[i])
        for j in range(n):
            gene = parents[family[below(stream, rho)], j] if is_discrete else centre[j]
            gene = min(max(gene, low[j]), high[j])  # an average can round past a bound
            genomes[i, j] = pulled_inside(gene + move[j] * width[j], gene, low[j], high[j])
    return genomes, steps, angles, elders
