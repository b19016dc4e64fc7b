"""Trials from a run's records, and to and from a sweep's artifacts."""

import dataclasses
import io
import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from islands.analysis.trial import CURVE_COLUMNS, Trial, is_problem_key
from islands.analysis.verdict import grouped
from islands.api import format_1
from islands.api.fronts import yardstick_of
from islands.api.result import SCALARS, UNFINISHED
from islands.config.inputs import CODE, Inputs
from islands.core.types import Columns, Plain
from islands.storage.folder import Folder
from islands.storage.tables import chunks_of, parts_of

if TYPE_CHECKING:
    import pandas as pd

PROBLEM_VERSION, SEARCH_VERSION = "problem.version", "version"
_NOT_A_SETTING = ("seed", "runtime", "tracking", "checkpoint")
_FROM_RECIPE = ("settings", "maximize", "changes", "inputs", "search_inputs", "uncounted")


def curve_of(chunks: Iterable[Plain]) -> Columns:
    parts = list(parts_of("improvements", chunks))
    return {name: np.concatenate([[], *(part[name] for part in parts)]) for name in CURVE_COLUMNS}


def trial_files(trials: Sequence[Trial]) -> dict[str, bytes]:
    """Two files, from which a sweep can be judged again without opening each of its runs."""
    columns = {name: np.concatenate([t.curve[name] for t in trials]) for name in CURVE_COLUMNS}
    columns["trial"] = np.repeat(np.arange(len(trials)), [len(t.curve["value"]) for t in trials])
    pq.write_table(pa.table(columns), curves := io.BytesIO())
    facts = [{name: v for name, v in vars(trial).items() if name != "curve"} for trial in trials]
    return {"trials.json": json.dumps(facts).encode(), "curves.parquet": curves.getvalue()}


def trials_from_files(facts: list[Plain], curves: "pd.DataFrame") -> list[Trial]:
    """The reverse of `trial_files`."""
    for fact in facts:
        fact.setdefault("uncounted", format_1.uncounted_work(fact["settings"]))
    edges = np.searchsorted(curves["trial"], np.arange(1, len(facts)))
    columns = {name: np.split(curves[name].to_numpy(), edges) for name in CURVE_COLUMNS}
    return [
        Trial(**fact, curve={name: parts[place] for name, parts in columns.items()})
        for place, fact in enumerate(facts)
    ]


def trial_of(recipe: Plain, row: Plain, result: Plain, curve: Columns, point: Plain) -> Trial:
    """`row` holds the run's id, status and error. A run that failed has an empty `result`."""
    row = row | {name: result.get(name) for name in SCALARS}
    if row["stop_reason"] == UNFINISHED:
        row["budget"] = row["evaluations"]
    facts = {name: recipe[name] for name in _FROM_RECIPE if name in recipe}
    facts.setdefault("uncounted", format_1.uncounted_work(recipe["settings"]))
    return Trial(point, row=row, curve=curve, yardstick=yardstick_of(result), **facts)


def trial_in(folder: Folder, recipe: Plain, point: Plain) -> Trial:
    """A run that has finished or failed, under its folder's name."""
    status = folder.read("status")
    row = {"id": folder.key, "status": status["state"], "error": status.get("error")}
    result = status.get("result", {})
    curve = curve_of(chunks_of(folder.records, status) if result else [])
    return trial_of(recipe, row, result, curve, point)


def with_versions(trials: Sequence[Trial]) -> tuple[list[Trial], list[str]]:
    """Tell apart runs with the same settings whose code or data differed, and say so in notes."""
    versions: dict[int, Plain] = {id(trial): {} for trial in trials}
    notes = []
    blocks = [(PROBLEM_VERSION, own) for own in grouped(trials, lambda trial: trial.problem)]
    blocks.append((SEARCH_VERSION, [trial for trial in trials if trial.search_inputs]))
    for key, block in blocks:
        inputs = [trial.search_inputs if key == SEARCH_VERSION else trial.inputs for trial in block]
        numbers, changed = _numbered(inputs)
        if changed:
            notes.append(
                f"These runs are kept apart by {key}, because {', '.join(changed)} changed "
                "between them."
            )
            for trial, number in zip(block, numbers, strict=True):
                versions[id(trial)][key] = number
    return [dataclasses.replace(t, settings=t.settings | versions[id(t)]) for t in trials], notes


def _numbered(inputs: Sequence[Inputs]) -> tuple[list[int], list[str]]:
    """A number for each, which is the same where they agree; and the names that differ."""

    def differences(one: Inputs, other: Inputs) -> set[str]:
        names = {name for name in one.keys() & other.keys() if one[name] != other[name]}
        if CODE in one and CODE in other:
            # The rest of a source file does not matter, and other code changes every hash of data.
            names = {CODE} if CODE in names else {n for n in names if not n.endswith(".py")}
        return names

    versions: list[Inputs] = []
    numbers, changed = [], set[str]()
    for own in inputs:
        found = [differences(own, version) for version in versions]
        if all(found):
            changed.update(*found)
            versions.append({})
        place = [*found, set()].index(set())
        versions[place] |= own
        numbers.append(place + 1)
    return numbers, sorted(changed)


def with_differences(trials: Sequence[Trial]) -> list[Trial]:
    """Give runs from anywhere their points: the fewest keys that tell their settings apart."""
    swept = [key for trial in trials for key in trial.point if key in trial.settings]
    candidates = dict.fromkeys([*swept, *(key for trial in trials for key in trial.settings)])
    # A version explains no other key that differs along with it.
    versions = [key for key in (PROBLEM_VERSION, SEARCH_VERSION) if key in candidates]
    # Problems first, and then groups: a choice of group explains the values that come with it.
    tops = {key for key in candidates if any(other.startswith(f"{key}.") for other in candidates)}
    order = sorted(candidates, key=lambda k: (not is_problem_key(k), k not in swept, k not in tops))
    keys: list[str] = []
    groups = [list(trials)]
    for key in order:
        if key.split(".")[0] not in _NOT_A_SETTING and key not in versions:
            finer = [part for group in groups for part in _split(group, key)]
            if len(finer) > len(groups):
                keys, groups = [*keys, key], finer
    keys += versions
    return [dataclasses.replace(t, point={k: t.settings.get(k) for k in keys}) for t in trials]


def _split(trials: list[Trial], key: str) -> list[list[Trial]]:
    first = trials[0].settings.get(key)
    if all(trial.settings.get(key) == first for trial in trials):
        return [trials]
    return grouped(trials, lambda trial: trial.settings.get(key))
