from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Le

from islands.archipelago.spec import RunSpec
from islands.core.types import Name, NonNegative, Positive
from islands.errors import BadInput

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

    def __post_init__(self) -> None:
        for name, amount in (("cpus", self.cpus), ("gpus", self.gpus)):
            if amount > 1 and amount % 1:
                raise BadInput(f"evaluation.{name} must be whole if it is more than 1.")

    @property
    def reserves(self) -> bool:
        return (self.cpus, self.gpus) != (1, 0)


@dataclass(frozen=True)
class Work:
    """What a runtime needs of a run."""

    spec: RunSpec
    evaluation: Evaluation

    @property
    def needs_isolation(self) -> bool:
        evaluation = self.evaluation
        is_guarded = evaluation.timeout is not None or evaluation.retries > 0
        return is_guarded or evaluation.reserves or self.spec.problem.needs_isolation
