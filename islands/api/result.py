import dataclasses
import functools
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from islands.archipelago.spec import RunSpec
from islands.core.ordering import Failure
from islands.core.tagging import tagged, untagged
from islands.core.types import Plain
from islands.runtime.run_loop import Completion

if TYPE_CHECKING:
    import pandas as pd

SCALARS = [
    "best_value",
    "feasible",
    "generations",
    "evaluations",
    "budget",
    "generations_to_target",
    "evaluations_to_target",
    "failures",
    "stop_reason",
    "seconds",
    "seconds_evolving",
    "fingerprint",
]
Tables = Callable[[str], "pd.DataFrame"]
UNFINISHED = "unfinished"
_WITH_SOLUTIONS = ("best", "front", "islands", "first_failures")


@dataclass(frozen=True)
class IslandSummary:
    best: Any
    best_value: float | None
    violation: float | None
    generations: int
    evaluations: int
    failures: int
    process: str

    def __getitem__(self, name: str) -> Any:
        """So that code written for the JSON form reads this too."""
        return vars(self)[name]


@dataclass(frozen=True)
class Result:
    """What a run found, and how. docs/configuration.md describes each field."""

    id: str | None
    best: Any
    best_value: float
    feasible: bool
    violation: float
    generations: int
    evaluations: int
    budget: int | None
    generations_to_target: int | None
    evaluations_to_target: int | None
    failures: int
    failures_by_kind: dict[str, int]
    stop_reason: str
    seconds: float
    seconds_evolving: float
    recoveries: int
    retries: int
    fingerprint: str
    islands: list[IslandSummary] = field(repr=False)
    first_failures: list[Plain] = field(repr=False)
    best_output: str | None = field(repr=False)
    _tables: Tables = field(repr=False, compare=False)
    reference: list[float] | None = field(default=None, repr=False)
    maximized: list[bool] | None = field(default=None, repr=False)
    _front: list[Plain] | None = field(default=None, repr=False)

    @classmethod
    def from_dict(cls, content: Plain, tables: Tables) -> "Result":
        content = dict(content)
        content |= untagged(content.pop("exact", {}))
        islands = [IslandSummary(**island) for island in content["islands"]]
        parts: Plain = {"islands": islands, "_tables": tables, "_front": content.get("front")}
        return cls(**{name: value for name, value in content.items() if name != "front"} | parts)

    def to_dict(self) -> Plain:
        """What `--json` prints."""
        content = {f.name: getattr(self, f.name) for f in dataclasses.fields(self)}
        del content["_tables"], content["_front"]
        islands = list(map(vars, self.islands))
        return content | {"finished": self.finished, "islands": islands, "front": self._front}

    @property
    def finished(self) -> bool:
        """False if the run was interrupted or is still going. Then this is its best so far."""
        return self.stop_reason != UNFINISHED

    @functools.cached_property
    def points(self) -> "pd.DataFrame":
        """A row for each evaluation: its variables, value, extras, constraints, status and more."""
        points = self._tables("points")
        if len(points) < self.evaluations:
            warnings.warn(missing_points(len(points), self.evaluations), stacklevel=3)
        return points

    @functools.cached_property
    def populations(self) -> "pd.DataFrame":
        """A row for each genome of each island at the end of the run, best first."""
        return self._tables("populations")

    @functools.cached_property
    def logged(self) -> "pd.DataFrame":
        """A row for each number that the callback logged."""
        return self._tables("logged")

    @functools.cached_property
    def front(self) -> "pd.DataFrame":
        """With several objectives, a row for each point of the merged front."""
        import pandas as pd

        return pd.DataFrame(self._front)

    @functools.cached_property
    def fronts(self) -> "pd.DataFrame":
        """The objectives of the merged front, at some epochs."""
        return self._tables("fronts")

    @functools.cached_property
    def history(self) -> "pd.DataFrame":
        """A row for each generation of each island."""
        return self._tables("history")

    @functools.cached_property
    def migrations(self) -> "pd.DataFrame":
        """A row for each migrant."""
        return self._tables("migrations")

    @functools.cached_property
    def adaptation(self) -> "pd.DataFrame":
        """A row for each self-adapting setting of each island, after each epoch."""
        return self._tables("adaptation")

    @functools.cached_property
    def improvements(self) -> "pd.DataFrame":
        """A row for each evaluation that beat all before it."""
        return self._tables("improvements")


def missing_points(kept: int, evaluations: int) -> str:
    return (
        f"The points hold {kept:,} of the {evaluations:,} evaluations. A run keeps the first "
        "100,000 of your own function's, and then only improvements; of a built-in problem it "
        "keeps none. Set evaluation.points=all to keep every one."
    )


def summarise(spec: RunSpec, completion: Completion, seconds: float) -> Plain:
    """A result's fields, less its id."""
    ending, problem, stop = completion.ending, spec.problem, spec.stop
    islands = []
    for status, process in zip(ending.statuses, ending.processes, strict=True):
        violation, value = status.best
        found = violation < math.inf
        island = IslandSummary(
            problem.space.decode(status.best_genome) if found else None,
            spec.sign * value if found else None,
            violation if found else None,
            status.generation,
            status.evaluations,
            sum(status.failures),
            process,
        )
        islands.append(island)
    generations = max(island.generations for island in islands)
    evaluations = sum(island.evaluations for island in islands)
    if ending.reached:
        reason = "target"
    elif ending.stop_reason:
        reason = ending.stop_reason
    elif evaluations == stop.evaluations:
        reason = "evaluations"
    else:
        reason = "generations" if completion.finished else "seconds"
    counts = {kind: sum(s.failures[kind] for s in ending.statuses) for kind in Failure}
    summary = ending.archive.describe(problem) | {
        "best": problem.space.decode(ending.milestones[-1].genome),
        "best_value": ending.milestones[-1].value,
        "feasible": ending.archive.best[0] == 0,
        "violation": ending.archive.best[0],
        "generations": generations,
        "evaluations": evaluations,
        "budget": evaluations if reason == "seconds" else spec.budget(),
        "generations_to_target": ending.reached[0] if ending.reached else None,
        "evaluations_to_target": ending.reached[1] if ending.reached else None,
        "failures": sum(counts.values()),
        "failures_by_kind": {kind.name.lower(): count for kind, count in counts.items()},
        "stop_reason": reason,
        "seconds": seconds,
        "seconds_evolving": completion.seconds_evolving,
        "recoveries": completion.recoveries,
        "retries": sum(status.retries for status in ending.statuses),
        "best_output": ending.best_note,
        "fingerprint": ending.fingerprint,
        "islands": [vars(island) for island in islands],
        "first_failures": sorted(ending.failures, key=lambda f: (f["evaluation"], f["island"])),
    }
    # JSON would turn a choice that is a tuple into a list.
    exact = {name: tagged(summary.get(name)) for name in _WITH_SOLUTIONS}
    exact = {name: value for name, value in exact.items() if value != summary.get(name)}
    return summary | ({"exact": exact} if exact else {})
