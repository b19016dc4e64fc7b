"""What the user asked of a sweep, in a form that can be stored and asked again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from annotated_types import Ge, Le

from islands.config.catalogue import Catalogue
from islands.config.grid import (
    MOST_RUNS,
    Grid,
    Interval,
    check_sweepable,
    split_grid,
    with_distinct_names,
)
from islands.config.overrides import Expression, Overrides, Typed, name_of
from islands.config.values import Parameter, check, public, read
from islands.core.types import Plain
from islands.errors import BadInput
from islands.secrets import redacted, without_credentials

_COUNT = Parameter(Annotated[int, Ge(1), Le(10**15)])
_SEED = Parameter(Annotated[int, Ge(0), Le(2**63 - 1)])
Counts = dict[str, int]
"""`seeds`, and whatever else a kind of request counts."""


@dataclass(frozen=True)
class Request:
    kind: str
    """sweep, baseline or tune."""
    fixed: Overrides
    grid: Grid
    counts: Counts
    listed_seeds: Sequence[int] | None = None

    @classmethod
    def read(
        cls, kind: str, overrides: Overrides, grid: Grid, defaults: Counts, catalogue: Catalogue
    ) -> "Request":
        """The overrides may hold sweep syntax, the counts, and a preset that holds a grid."""
        overrides = dict(overrides)
        given = {name: overrides.pop(name) for name in defaults if name in overrides}
        fixed, typed_grid = split_grid(overrides, catalogue)
        grid = typed_grid | grid
        if (name := name_of(fixed.get("experiment"))) is not None:
            preset = catalogue.preset(name)["sweep"]
            own = {k: v for k, v in preset.get("grid", {}).items() if k not in fixed}
            in_syntax = {key: Typed(v) for key, v in own.items() if isinstance(v, str)}
            fixed, typed_grid = split_grid(in_syntax | fixed, catalogue)
            own = {k: typed_grid.get(k, v) for k, v in own.items() if k not in fixed}
            grid = own | grid
            defaults = {name: preset.get(name, n) for name, n in defaults.items()}
        check_sweepable(grid)
        counts = {name: read_count(name, value) for name, value in (defaults | given).items()}
        listed = grid.pop("seed", None)
        if listed is not None:
            if "seeds" in given or isinstance(listed, Interval) or kind == "tune":
                raise BadInput("Give seeds=N, or in a sweep a list such as seed=1,2,3; not both.")
            listed = list(dict.fromkeys(check("seed", seed, _SEED) for seed in listed))
            counts["seeds"] = len(listed)
        if (most := max(counts.values())) > MOST_RUNS:
            raise BadInput(f"That is at least {most:,} runs; the limit is {MOST_RUNS:,}.")
        grid = {key: with_distinct_names(values) for key, values in grid.items()}
        return cls(kind, {k: v for k, v in fixed.items() if k not in grid}, grid, counts, listed)

    def seeds(self, first: int) -> Sequence[int]:
        return self.listed_seeds or range(first, first + self.counts["seeds"])

    def stored(self) -> Plain:
        """With no credentials, and with the user's objects reduced to their names."""
        fixed = {key: _stored(value) for key, value in self.fixed.items()}
        if isinstance(uri := name_of(self.fixed.get("tracking.uri")), str) and uri[:2] != "${":
            fixed["tracking.uri"] = {"typed": without_credentials(uri)}
        grid = {
            key: {"interval": values} if isinstance(values, Interval) else public(list(values))
            for key, values in self.grid.items()
        }
        return vars(self) | {"fixed": fixed, "grid": grid}

    @classmethod
    def restore(cls, stored: Plain) -> "Request":
        fixed = {key: _restored(value) for key, value in stored["fixed"].items()}
        grid = {
            key: Interval(*values["interval"]) if isinstance(values, dict) else values
            for key, values in stored["grid"].items()
        }
        return cls(stored["kind"], fixed, grid, stored["counts"], stored.get("listed_seeds"))


def read_count(name: str, value: Any) -> int:
    return int(check(name, read(name, value, _COUNT), _COUNT))


def _stored(value: Any) -> Plain:
    if isinstance(value, Expression):
        return {"expression": public(value.source)}
    return {"typed": redacted(value.text)} if isinstance(value, Typed) else {"value": public(value)}


def _restored(stored: Plain) -> Any:
    ((form, content),) = stored.items()
    kinds = {"typed": Typed, "expression": Expression}
    return kinds[form](content) if form in kinds else content


def overrides_of(recipe: Plain) -> Overrides:
    """The overrides that give a stored run's config again."""
    settings, expressions = recipe["settings"], recipe["expressions"]
    return {key: Expression(v) if key in expressions else v for key, v in settings.items()}
