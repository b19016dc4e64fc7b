"""`problem=bbob`: the 24 noiseless functions of the COCO platform, through `ioh`."""

import functools
import importlib.util
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le

from islands.core.types import Floats
from islands.errors import BadInput
from islands.problems.problem import CompiledProblem
from islands.spaces.box import Box


class BBOB(CompiledProblem):
    """The value is the distance above the optimum."""

    def __init__(
        self,
        function: Annotated[int, Ge(1), Le(24)],
        instance: Annotated[int, Ge(1), Le(100_000)],
        dimension: Annotated[int, Ge(2), Le(1000)],
    ) -> None:
        if importlib.util.find_spec("ioh") is None:
            raise BadInput("problem=bbob needs the package ioh: pip install ioh")
        self._which = function, instance, dimension
        self.space = Box([-5] * dimension, [5] * dimension)

    def evaluate(self, genomes: Floats) -> Floats:
        function, optimum = _loaded(*self._which)
        return np.asarray(np.array(function(genomes.tolist())) - optimum)


@functools.lru_cache(maxsize=32)
def _loaded(function: int, instance: int, dimension: int) -> tuple[Any, float]:
    """Made in each process, since it cannot be pickled."""
    import ioh

    problem = ioh.get_problem(function, instance, dimension)
    return problem, problem.optimum.y
