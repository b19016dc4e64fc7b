"""The best point that a restarting search knows of: its own, or a migrant."""

import math
from typing import Any

import numpy as np

from islands.algorithms.state import State
from islands.core.ordering import keep_best
from islands.core.types import Score, Scores


def note_record(state: State[Any]) -> bool:
    """Keep the best row as `record` in the memory, if it is one. True if it is."""
    memory = state.memory
    if "record" not in memory:
        memory["record"] = state.genomes[:1].copy()
        memory["record_score"] = np.array([[math.inf, math.inf]])
    return keep_best(memory["record"], memory["record_score"], state.genomes, state.scores)


def score_of(scores: Scores, row: int = 0) -> Score:
    violation, value = scores[row].tolist()
    return violation, value


def gap(worse: Score, better: Score) -> float:
    """How far apart two scores are, in the first column in which they differ."""
    return worse[0] - better[0] if worse[0] != better[0] else worse[1] - better[1]


def is_flat(span: float, score: Score) -> bool:
    """Whether a difference is little more than the rounding error of a score."""
    return span <= 2e-13 * abs(score[0] or score[1])
