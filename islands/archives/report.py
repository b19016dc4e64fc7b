"""What an island reports after an epoch."""

from typing import NamedTuple

from islands.core.types import Floats, Genomes, Indices, Plain, Score, Scores

# The columns of a generation's row.
GENERATION, EVALUATIONS, BATCH, BEST_VIOLATION, BEST_VALUE, GENERATION_BEST, DIVERSITY = range(7)
# The columns of a gain: an evaluation that beat the island's best.
GAIN_ROW, GAIN_PLACE, GAIN_VIOLATION, GAIN_VALUE = range(4)
Migrants = tuple[Genomes, Scores, list[int]]
"""Their genomes, their scores, and the island that each comes from."""


class Report(NamedTuple):
    island: int
    epoch: int
    generation: int
    best: Score
    best_generation: int
    best_genome: Genomes
    rows: Floats
    gains: Floats
    arrivals: tuple[Scores, list[int], Indices] | None
    """The immigrants' scores, their sources, and the row that each took or -1."""
    emigrants: Migrants | None
    priority: float = 1.0
    metrics: dict[str, float] | None = None
    elites: tuple[Genomes, Scores] | None = None
    """What the archive wants of the population, beyond its best."""
    only_errors: bool = True
    """Whether every evaluation so far has raised an exception or crashed."""
    points: tuple[list[int], list[int], Plain] | None = None
    """Where each kept batch starts among the island's evaluations, and its size; and all, saved."""


class IslandStatus(NamedTuple):
    """Where an island is now."""

    generation: int
    evaluations: int
    best: Score
    best_genome: Genomes
    failures: list[int]
    """A count for each kind of failure."""
    retries: int
