"""What a sweep varies: Hydra's sweep syntax, read into a grid of values."""

import itertools
import json
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hydra.core.override_parser.types import Glob, Transformer

from islands.config.catalogue import GROUPS, Catalogue
from islands.config.overrides import QUOTED, Named, Overrides, Typed, with_preset
from islands.config.per_island import split_by_island
from islands.config.stages import outline
from islands.config.values import Parameter, exactly, public
from islands.errors import BadInput

MOST_RUNS = 100_000
_NO_EFFECT_ON_RESULTS = ("runtime", "tracking", "checkpoint")
_CHOICES = (*GROUPS, "experiment")
_ITEM = rf"\s*(?:{QUOTED.pattern})\s*|(?:\\,|[^,])*"


class Interval(NamedTuple):
    """A range for `tune` to search. It holds integers if both of its ends are."""

    low: float
    high: float
    log: bool = False


Grid = dict[str, Sequence[Any] | Interval]


def split_grid(overrides: Overrides, catalogue: Catalogue) -> tuple[Overrides, Grid]:
    """The typed overrides that hold one value, and those that hold several."""
    typed = {key: value for key, value in overrides.items() if isinstance(value, Typed)}
    found = {key: _options(key, typed[key], catalogue) for key in filter(_is_choice, typed)}
    choices = {key: options for key, options in found.items() if options and key in _CHOICES}
    check_sweepable({key: options for key, options in found.items() if options is not None})
    refuse_if_large(choices, 1)
    known: dict[str, Parameter] = {}
    for point in points_of(choices):
        shared, _ = split_by_island(with_preset(overrides | point, catalogue))
        known |= outline(shared, catalogue).keys
    for key in typed.keys() - found.keys():
        found[key] = _values(key, typed[key], known.get(key, Parameter(Any)))
    grid: Grid = {key: values for key in typed if (values := found[key]) is not None}
    return {key: value for key, value in overrides.items() if key not in grid}, grid


def _is_choice(key: str) -> bool:
    return re.sub(r"^island\.\d+\.", "", key) in _CHOICES


def _options(key: str, value: Typed, catalogue: Catalogue) -> Any:
    parsed = value.parsed(key)
    if parsed is not None and isinstance(glob := parsed.value(), Glob):
        return glob.filter(catalogue.options(key.split(".")[-1]))
    return _values(key, value, Parameter(Any))


def _values(key: str, value: Typed, parameter: Parameter) -> Sequence[Any] | Interval | None:
    if parameter.takes_as_text(value.text):
        return _texts(key, value, is_free=parameter.is_free_text)
    parsed = value.parsed(key)
    if parsed is None or not parsed.is_sweep_override():
        return None
    sweep: Any = parsed.value()
    if parsed.is_interval_sweep():
        return Interval(sweep.start, sweep.end, "log" in sweep.tags)
    if parsed.is_range_sweep():
        count = (sweep.stop - sweep.start) / sweep.step if sweep.step else math.inf
        if not abs(count) <= MOST_RUNS:
            raise BadInput(
                f"{key} takes {count:,.0f} values; a sweep has at most {MOST_RUNS:,} runs."
            )
        # Hydra adds binary fractions, and would give 0.30000000000000004.
        values = parsed.sweep_iterator()
        return [float(f"{v:.12g}") if isinstance(v, float) else v for v in values]
    if isinstance(sweep, Glob):
        raise BadInput(f"glob() lists a config group's options, and {key} is not a group.")
    elements = parsed.sweep_iterator(Transformer.encode)
    return [json.loads(json.dumps(element, default=lambda q: q.text)) for element in elements]


def _texts(key: str, value: Typed, *, is_free: bool) -> list[str] | None:
    text = value.text
    if text.startswith("choice(") and text.endswith(")"):
        text = text.removeprefix("choice(")[:-1]
    items = [item.strip() for item in re.findall(rf"(?:^|,)({_ITEM})(?=,|$)", text, re.DOTALL)]
    if len(items) < 2:
        return None
    if is_free and not all(map(QUOTED.fullmatch, items)):
        raise BadInput(
            f"{key}={value.text} holds a comma, so it could be one text or several. Write "
            f"\"{key}='A, B'\" for one, or \"{key}='A','B'\" for several."
        )
    return [Typed(item).as_text() for item in items]


def refuse_if_large(grid: Mapping[str, Collection[Any]], seeds: int) -> None:
    settings = math.prod(map(len, grid.values()))
    if settings * seeds > MOST_RUNS:
        raise BadInput(
            f"This sweep has {settings * seeds:,} runs ({settings:,} settings x {seeds:,} seeds); "
            f"the limit is {MOST_RUNS:,}."
        )


def check_sweepable(grid: Grid) -> None:
    for key, values in grid.items():
        if key.split(".")[0] in _NO_EFFECT_ON_RESULTS:
            raise BadInput(f"{key} does not change a run's result, so it cannot be swept.")
        is_list = isinstance(values, Collection) and not isinstance(values, str | Mapping)
        if not (is_list and len(values)):
            raise BadInput(f"The grid must give {key} a list of one or more values.")


def points_of(grid: Mapping[str, Collection[Any]]) -> Iterator[Overrides]:
    return (dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values()))


def ends_of(ranges: Grid) -> Iterator[Overrides]:
    """Points that take each choice, and each end of an interval, at least once."""
    ends = {key: v[:2] if isinstance(v, Interval) else v for key, v in ranges.items()}
    first = {key: values[0] for key, values in ends.items()}
    return (first | {key: value} for key, values in ends.items() for value in values)


def with_distinct_names(values: Sequence[Any] | Interval) -> Sequence[Any] | Interval:
    """Number the values that the records would show alike, such as closures of one function."""
    if isinstance(values, Interval | range):
        return values
    alike: dict[str, dict[str, int]] = {}
    for value in values:
        numbers = alike.setdefault(repr(public(value)), {})
        numbers.setdefault(exactly(value), len(numbers) + 1)

    def named(value: Any) -> Any:
        numbers = alike[repr(name := public(value))]
        return Named(value, f"{name} #{numbers[exactly(value)]}") if len(numbers) > 1 else value

    return list(map(named, values))
