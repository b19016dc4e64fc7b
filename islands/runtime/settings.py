from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Le

from islands.archipelago.progress import Callback
from islands.archipelago.spec import UNLIMITED, RunSpec
from islands.core.types import Name, NonNegative, Positive
from islands.errors import BadInput
from islands.problems.problem import Problem

KEPT_POINTS, KEPT_GENES = 100_000, 100_000_000
Processes = Annotated[int, Ge(1), Le(100_000)]


@dataclass(frozen=True)
class OnRay:
    address: Name | None = None
    cpus: Processes | None = None
    actors: Processes | None = None


@dataclass(frozen=True)
class InProcess:
    pass


@dataclass(frozen=True)
class Checkpoints:
    every: Positive


@dataclass(frozen=True)
class Evaluation:
    timeout: Positive | None
    retries: Annotated[int, Ge(0), Le(100)]
    cpus: Annotated[float, Ge(0.01)]
    gpus: NonNegative
    points: Annotated[int, Ge(0)] | Literal["all"] | None

    def __post_init__(self) -> None:
        for name, amount in (("cpus", self.cpus), ("gpus", self.gpus)):
            if amount > 1 and amount % 1:
                raise BadInput(f"evaluation.{name} must be whole if it is more than 1.")

    def kept_points(self, problem: Problem) -> int:
        """By default those of the user's own code are kept, and none of a built-in problem."""
        if self.points is not None:
            return UNLIMITED if self.points == "all" else self.points
        return min(KEPT_POINTS, KEPT_GENES // problem.space.length) if problem.is_user_code else 0

    @property
    def reserves(self) -> bool:
        return (self.cpus, self.gpus) != (1, 0)


@dataclass(frozen=True)
class Work:
    """What a runtime needs of a run."""

    spec: RunSpec
    evaluation: Evaluation
    callback: Callback | None = None

    @property
    def needs_isolation(self) -> bool:
        evaluation = self.evaluation
        is_guarded = evaluation.timeout is not None or evaluation.retries > 0
        return is_guarded or evaluation.reserves or self.spec.problem.needs_isolation
