import math
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from islands.core.ordering import Failure, to_scores
from islands.core.types import Floats, Genomes, Scores
from islands.spaces.space import Space

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NewFigure = Callable[[str], "Figure"]
"""Gives an empty figure, which is stored with the run under the given name."""
Notes = dict[int, str]
"""What is known of each failed row of a batch: a traceback or a program's output."""


class Milestone(NamedTuple):
    """The run's best genome at some generation."""

    generation: int
    genome: Genomes
    value: float


class Problem(ABC):
    space: Space
    maximize: bool = False
    foreign: bool = True
    """Whether evaluating runs the user's own code, which may be slow, hang or crash."""

    @abstractmethod
    def evaluate(self, genomes: Genomes) -> Floats:
        """A value per row, in the user's own sign."""

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:  # noqa: B027
        """Draw a run's solution, which is the last milestone. By default there is no picture."""

    @property
    def sign(self) -> float:
        return -1.0 if self.maximize else 1.0

    def score(self, genomes: Genomes) -> Scores:
        """Override this to add constraints."""
        values = np.ascontiguousarray(self.evaluate(genomes), dtype=np.float64)
        if values.shape != (len(genomes),):
            raise ValueError(
                f"The objective must give one number for each point: for {len(genomes)} "
                f"it gave the shape {values.shape}."
            )
        return to_scores(values, self.sign)

    def assess(self, genomes: Genomes) -> tuple[Scores, Notes]:
        """Score a batch. An exception costs only the rows that raise it on their own."""
        try:
            return self.score(genomes), {}
        except (Exception, SystemExit) as error:
            if len(genomes) == 1:
                return failed(Failure.EXCEPTION), {0: "".join(traceback.format_exception(error))}
        singles = [self.assess(genomes[row : row + 1]) for row in range(len(genomes))]
        notes = {row: note[0] for row, (_, note) in enumerate(singles) if note}
        return np.concatenate([scores for scores, _ in singles]), notes


class CompiledProblem(Problem):
    """Its evaluation is a kernel, with no side effects."""

    foreign = False


def failed(kind: Failure) -> Scores:
    return np.array([[math.inf, kind]])
