"""The one ordering of genomes: failed last, then by violation, then by value.

A failed evaluation has an infinite violation, and its kind in place of a value. So scores hold
no NaN, and comparing rows from left to right is the whole rule.
"""

import enum
import math

import numpy as np

from islands.core.jit import helper, kernel
from islands.core.types import Floats, Genomes, Indices, Scores

VIOLATION, VALUE = 0, 1


class Failure(enum.IntEnum):
    NOT_FINITE = 0
    EXCEPTION = 1
    TIMEOUT = 2
    CRASH = 3


@kernel
def to_scores(values: Floats, sign: float) -> Scores:
    """Scores of unconstrained values. `sign` is -1 where larger is better."""
    scores = np.empty((len(values), 2))
    for i in range(len(values)):
        finite = math.isfinite(values[i])
        scores[i, VIOLATION] = 0.0 if finite else math.inf
        scores[i, VALUE] = sign * values[i] if finite else Failure.NOT_FINITE.value
    return scores


@helper
def beats(scores: Scores, row: int, others: Scores, other: int) -> bool:
    """Whether a row is strictly better than another."""
    mine, theirs = scores[row, VIOLATION], others[other, VIOLATION]
    by_value = (mine == theirs) & (scores[row, VALUE] < others[other, VALUE])
    return bool((mine < theirs) | by_value)


@helper
def copy_row(target: Genomes, row: int, source: Genomes, source_row: int) -> None:
    for column in range(target.shape[1]):
        target[row, column] = source[source_row, column]


@helper
def _precedes(scores: Scores, a: int, b: int, worst_first: bool) -> bool:
    if worst_first:
        a, b = b, a
    return beats(scores, a, scores, b) or (a < b and not beats(scores, b, scores, a))


@helper
def _sift(heap: Indices, size: int, row: int, at: int, scores: Scores, worst_first: bool) -> None:
    """Sink a row into a heap whose root is the row that comes last."""
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size and _precedes(scores, heap[child], heap[child + 1], worst_first):
            child += 1
        if not _precedes(scores, row, heap[child], worst_first):
            break
        heap[at] = heap[child]
        at = child
    heap[at] = row


@kernel
def ranked(scores: Scores, count: int, worst_first: bool) -> Indices:
    """The first `count` rows in order. Of equal rows, the earlier is the better."""
    count = min(count, len(scores))
    heap = np.empty(count, np.int64)
    if count == 0:
        return heap
    for row in range(count - 1, -1, -1):
        _sift(heap, count, row, row, scores, worst_first)
    for row in range(count, len(scores)):
        if _precedes(scores, row, heap[0], worst_first):
            _sift(heap, count, row, 0, scores, worst_first)
    for size in range(count - 1, 0, -1):
        row, heap[size] = heap[size], heap[0]
        _sift(heap, size, row, 0, scores, worst_first)
    return heap


@kernel
def keep_best(best_genome: Genomes, best_score: Scores, genomes: Genomes, scores: Scores) -> bool:
    """Replace a one-row best with any row that beats it. True if one does."""
    improved = False
    for i in range(len(scores)):
        if beats(scores, i, best_score, 0):
            copy_row(best_genome, 0, genomes, i)
            copy_row(best_score, 0, scores, i)
            improved = True
    return improved
