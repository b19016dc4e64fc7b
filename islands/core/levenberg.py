"""Levenberg-Marquardt: the damped step, and how the damping follows the step's success."""

from typing import Any

import numpy as np

from islands.core.jit import kernel
from islands.core.types import Floats


@kernel
def next_damping(damping: Any, is_better: Any, factors: tuple[float, float]) -> Any:
    """For one descent or an array of them. The factors are those after a success and a failure."""
    return damping * (is_better * factors[0] + (1 - is_better) * factors[1])


def damped_steps(curvature: Floats, pull: Floats, damping: Floats) -> Floats:
    """Solve (J'J + damping) step = J'r for many systems of unit diagonal, which may be singular."""
    sizes, axes = np.linalg.eigh(curvature)
    along = np.einsum("nij,ni->nj", axes, pull) / (abs(sizes) + damping[:, None])
    return np.asarray(np.einsum("nij,nj->ni", axes, along))


@kernel
def damped_step(equations: Floats, damping: float, work: Floats) -> None:
    """Solve (J'J + damping * diag(J'J)) step = J'r, from J'J beside J'r, by Gauss-Jordan.

    It is for small systems inside a kernel. The step is left in the last column of `work`.
    """
    count = len(equations)
    for j in range(count):
        for k in range(count + 1):
            work[j, k] = equations[j, k]
        work[j, j] += damping * equations[j, j] + 1e-200
    for j in range(count):
        for row in range(count):
            factor = work[row, j] / work[j, j] if row != j else 0.0
            for k in range(j, count + 1):
                work[row, k] -= factor * work[j, k]
    for j in range(count):
        work[j, count] /= work[j, j]
