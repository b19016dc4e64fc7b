"""What passes between the planner and the islands."""

from typing import Any, NamedTuple

from islands.archipelago.migration import Migrants
from islands.core.types import Floats, Genomes, Plain, Score, Scores


class EpochPlan(NamedTuple):
    """One island's work for one epoch. Counts are totals since the start of the run."""

    island: int
    epoch: int
    batch: int
    """The evaluations in each of its generations."""
    until: int
    """The evaluations at which the epoch is complete."""
    allowed: int
    """Fewer than `until` if the budget leaves the epoch unfinished."""
    migrants: Migrants | None
    settings: Plain | None


class Front(NamedTuple):
    genomes: Genomes
    scores: Scores


class Report(NamedTuple):
    """One island's account of one epoch."""

    island: int
    epoch: int
    generation: int
    best: Score
    best_generation: int
    best_genome: Genomes
    rows: Floats
    gains: Floats
    arrivals: Floats | None
    emigrants: Migrants | None
    priority: float = 1.0
    metrics: dict[str, float] | None = None
    front: Front | None = None
    only_errors: bool = True
    """Whether every evaluation so far has raised an exception or crashed."""

    @classmethod
    def restore(cls, fields: list[Any]) -> "Report":
        report = cls(*fields)
        emigrants = report.emigrants and Migrants(*report.emigrants)
        best, front = (report.best[0], report.best[1]), report.front and Front(*report.front)
        return report._replace(best=best, emigrants=emigrants, front=front)


class IslandStatus(NamedTuple):
    """Where an island is now."""

    generation: int
    evaluations: int
    best: Score
    best_genome: Genomes
    failures: list[int]
    """A count for each kind of failure."""
    retries: int


class IslandResult(NamedTuple):
    """What an island hands in when the run ends."""

    status: IslandStatus
    report: Report
    """The unfinished epoch, which may be empty."""
    digest: bytes
    failures: list[Plain]
    best_note: tuple[float, float, str] | None


class Activity(NamedTuple):
    """How the evaluations are going. Timings guide placement and the display, never the search."""

    seconds_each: float | None = None
    """What a recent evaluation took."""
    longest_running: float = 0.0
