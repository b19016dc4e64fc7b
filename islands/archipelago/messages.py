"""What passes between the coordinator and the islands, beside their reports."""

from typing import NamedTuple

from islands.archives.report import IslandStatus, Migrants, Report
from islands.core.population import Population
from islands.core.types import Plain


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
    settings: Plain | None
    migrants: Migrants | None


class IslandResult(NamedTuple):
    """What an island reports when the run ends."""

    status: IslandStatus
    report: Report
    """The unfinished epoch, which may be empty."""
    population: Population
    digest: bytes
    failures: list[Plain]
    best_note: tuple[float, float, str] | None


class Activity(NamedTuple):
    """How the evaluations are going. Timings guide placement and the display, never the search."""

    seconds_each: float | None = None
    """What a recent evaluation took."""
    longest_running: float = 0.0
