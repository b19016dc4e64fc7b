"""What a library is told of an evaluation, as one row of numbers.

A row holds the violation and the value, as scores do, then the constraints, then the equalities.
"""

import numpy as np

from islands.core.evaluations import Evaluations
from islands.core.types import Floats

FIRST_CONSTRAINT = 2
Counts = tuple[int, int]
"""How many constraints and how many equalities a row holds."""


def counts_of(batch: Evaluations) -> Counts:
    constraints, equalities = batch.constraints, batch.equalities
    return (
        0 if constraints is None else constraints.shape[1],
        0 if equalities is None else equalities.shape[1],
    )


def results_of(batch: Evaluations, counts: Counts) -> Floats:
    """A row for each evaluation. A constraint that is not known counts as met, as in the scores."""
    if not any(counts):
        return batch.scores
    results = np.zeros((len(batch), FIRST_CONSTRAINT + sum(counts)))
    results[:, :FIRST_CONSTRAINT] = batch.scores
    column = FIRST_CONSTRAINT
    for limits, count in zip((batch.constraints, batch.equalities), counts, strict=True):
        if limits is not None:
            known = limits[:, :count]
            results[:, column : column + known.shape[1]] = np.where(np.isfinite(known), known, 0)
        column += count
    return results
