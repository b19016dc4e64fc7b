"""A finished or failed run, reduced to what a comparison needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from islands.core.types import Columns, Floats, Indices, Plain

CURVE_COLUMNS = ("evaluations", "generation", "value", "violation")


@dataclass(frozen=True)
class Trial:
    point: Plain
    """The values that tell its setting from the others. None where a key does not apply."""
    settings: Plain
    maximize: bool
    row: Plain
    """Its id, status and the result's scalars."""
    curve: Columns
    """Each evaluation that beat all before it. A failed run has none."""
    yardstick: Plain | None = None
    """With several objectives: the `reference` point, and which are `maximized`."""
    changes: bool = False
    """Whether the problem's values change. Then the curve is the best of each generation."""
    inputs: dict[str, str] = field(default_factory=dict)
    """Hashes of the problem's files, code and data."""
    search_inputs: dict[str, str] = field(default_factory=dict)
    """Hashes of the user's own algorithms and operators."""
    uncounted: Sequence[str] = ()
    """The work that its searches do on the problem outside their evaluations."""

    @property
    def sign(self) -> float:
        return -1.0 if self.maximize else 1.0

    @property
    def problem(self) -> Plain:
        return {key: value for key, value in self.settings.items() if is_problem_key(key)}

    def best_at(self, budget: float) -> tuple[float, float]:
        """The violation and the value to minimise after that many evaluations."""
        last = int(np.searchsorted(self.curve["evaluations"], budget, side="right")) - 1
        if last < 0:
            return math.inf, math.inf
        return float(self.curve["violation"][last]), self.sign * float(self.curve["value"][last])

    def mean_until(self, budget: float) -> float:
        """The mean over the evaluations of the best value, from the first that is feasible."""
        within = (self.curve["evaluations"] <= budget) & (self.curve["violation"] == 0)
        starts = self.curve["evaluations"][within]
        if not len(starts):
            return math.inf
        spans = np.diff(starts, append=min(budget, self.row["evaluations"]) + 1)
        return self.sign * float(np.average(self.curve["value"][within], weights=spans))

    def feasible_values(self, budgets: Indices) -> Floats:
        """The value to minimise at each budget, or infinity while nothing is feasible."""
        values = np.where(self.curve["violation"] == 0, self.sign * self.curve["value"], math.inf)
        places = np.searchsorted(self.curve["evaluations"], budgets, side="right")
        return np.concatenate([[math.inf], values])[places]

    def reaches(self, target: float, budget: float, unit: str = "evaluations") -> float:
        """The evaluations or generations to the target, or infinity if it takes over the budget."""
        curve = self.curve
        meets = (curve["violation"] == 0) & (self.sign * curve["value"] <= self.sign * target)
        hits = np.flatnonzero(meets & (curve["evaluations"] <= budget))
        return float(curve[unit][hits[0]]) if len(hits) else math.inf


def is_problem_key(key: str) -> bool:
    return key.split(".")[0] == "problem"


def label(point: Plain, *, short: bool = False) -> str:
    """A setting as its overrides. `short` drops the group where the rest is still clear."""
    endings = [key.split(".")[-1] for key in point]
    names = endings if short and len(set(endings)) == len(endings) else list(point)
    pairs = zip(names, point.values(), strict=True)
    return " ".join(f"{name}={shown(v)}" for name, v in pairs if v is not None) or "the defaults"


def shown(value: object) -> str:
    text = "-" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)
    text = text if text.isprintable() else ascii(text)[1:-1]
    return text if len(text) <= 60 else f"{text[:28]}...{text[-29:]}"  # paths differ at the end
