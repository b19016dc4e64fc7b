import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from islands.core.fronts import OBJECTIVES, survivors
from islands.core.ordering import VALUE, VIOLATION, ranked
from islands.core.types import Floats, Genomes, Indices, Scores


@dataclass(slots=True, eq=False)
class Population:
    """Genomes with their scores. `a + b` joins two, and `a[rows]` picks some rows."""

    genomes: Genomes
    scores: Scores
    """The packed form of `violations` and `values`, for compiled code and selections."""

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Any) -> "Population":
        rows = np.atleast_1d(np.arange(len(self))[rows])
        return Population(self.genomes[rows], self.scores[rows])

    def __add__(self, other: "Population") -> "Population":
        genomes = np.concatenate([self.genomes, other.genomes])
        return Population(genomes, np.concatenate([self.scores, other.scores]))

    @property
    def has_several_objectives(self) -> bool:
        return int(self.scores.shape[1]) > OBJECTIVES

    @property
    def values(self) -> Floats:
        """A value, or a row of objectives, for each genome. Less is better; a failure has inf."""
        if self.has_several_objectives:
            return np.where(self.failed[:, None], math.inf, self.scores[:, OBJECTIVES:])
        return np.where(self.failed, math.inf, self.scores[:, VALUE])

    @property
    def violations(self) -> Floats:
        """How far each genome is from meeting the constraints: 0 if it does."""
        return self.scores[:, VIOLATION]

    @property
    def failed(self) -> NDArray[np.bool_]:
        return np.isinf(self.violations)

    def ranking(self, count: int | None = None) -> Indices:
        """The rows of the best `count`, or of all: by violation, then by value or Pareto rank."""
        count = len(self) if count is None else count
        if self.has_several_objectives:
            return survivors(self.scores, count)[0]
        return ranked(self.scores, count, False)

    def best(self, count: int = 1) -> "Population":
        """The best `count` genomes, best first."""
        return self[self.ranking(count)]
