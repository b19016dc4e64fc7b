from dataclasses import dataclass

import numpy as np

from islands.algorithms.algorithm import Algorithm
from islands.algorithms.state import State
from islands.core.evaluations import Evaluations
from islands.core.levenberg import damped_steps, next_damping
from islands.core.ordering import VALUE, VIOLATION, ranked
from islands.core.streams import numpy_generator
from islands.core.types import Count, Floats
from islands.spaces.parameters import Parameters

FIRST_DAMPING, LEAST_DAMPING, MOST_DAMPING = 1e-2, 1e-16, 1e30
FACTORS, SLOW_GAIN = (0.2, 8.0), 1e-3


@dataclass(frozen=True)
class Levenberg(Algorithm):
    """Each genome descends by Levenberg-Marquardt steps, and starts again when it gets nowhere.

    A genome is given up after `patience` steps with little gain, unless it is the island's best.
    It starts again from a fresh sample, or from the best with some parameters drawn anew.
    """

    spaces = (Parameters,)
    patience: Count

    def uncounted_work(self, space: Parameters) -> str:
        return "exact slopes"

    def ask(self, state: State[Parameters]) -> Floats:
        genomes, memory, count = state.genomes, state.memory, len(state.genomes)
        damping = memory.setdefault("damping", np.full(count, FIRST_DAMPING))
        slow_steps = memory.setdefault("slow_steps", np.zeros(count, np.int64))
        best = ranked(state.scores, 1, False)[0]
        is_stalled = (slow_steps >= self.patience) & (np.arange(count) != best)
        restarts = memory["restarts"] = is_stalled | (state.scores[:, VIOLATION] > 0)

        rng = numpy_generator(state.stream)
        inherits = rng.random(genomes.shape) < rng.choice([0, 0, 0.5, 0.8], (count, 1))
        trials = np.where(inherits, genomes[best], state.sample(count))
        trials[~restarts] = _stepped(genomes[~restarts], damping[~restarts], state.space)
        return trials

    def tell(self, state: State[Parameters], batch: Evaluations) -> None:
        memory, before = state.memory, state.scores[:, VALUE]
        has_value, restarts = batch.scores[:, VIOLATION] == 0, memory["restarts"]
        is_better = has_value & (batch.scores[:, VALUE] < before)
        is_quick = has_value & (batch.scores[:, VALUE] < before * (1 - SLOW_GAIN))
        memory["slow_steps"] = np.where(is_quick | restarts, 0, memory["slow_steps"] + 1)
        damping = np.maximum(next_damping(memory["damping"], is_better, FACTORS), LEAST_DAMPING)
        damping[damping > MOST_DAMPING] = LEAST_DAMPING
        memory["damping"] = np.where(restarts, FIRST_DAMPING, damping)
        taken = is_better | restarts
        state.genomes[taken], state.scores[taken] = batch.genomes[taken], batch.scores[taken]


def _stepped(genomes: Floats, damping: Floats, space: Parameters) -> Floats:
    """Scaled to a unit diagonal, so that parameters may have any size. Pinned ones stay."""
    equations = space.slopes(genomes)
    with np.errstate(all="ignore"):
        pull, scale = equations[:, :, -1], np.einsum("nii->ni", equations[:, :, :-1]) ** -0.5
        is_pinned = np.where(pull < 0, genomes <= space.low, genomes >= space.high)
        scale[is_pinned | ~np.isfinite(scale)] = 0
        curvature = equations[:, :, :-1] * scale[:, :, None] * scale[:, None, :]
        curvature, pull = np.nan_to_num(curvature, posinf=0, neginf=0), np.nan_to_num(pull * scale)
        steps = damped_steps(curvature, pull, damping) * scale
        moved: Floats = np.clip(genomes + np.nan_to_num(steps), space.low, space.high)
    return moved
