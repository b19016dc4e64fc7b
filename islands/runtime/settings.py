from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Le

from islands.core.types import Name, Positive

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
