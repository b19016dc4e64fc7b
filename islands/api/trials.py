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
from islands.api.fronts import yardstick_of
from islands.api.result import SCALARS
from islands.archipelago.ledger import Table
from islands.core.types import Plain
from islands.storage.folder import FAILED, FINISHED
from islands.storage.tables import parts_of

if TYPE_CHECKING:
    from islands.tracking.store import Entry, Store

_NOT_A_SETTING = ("seed", "runtime", "tracking", "checkpoint")


def curve_of(chunks: Iterable[Plain]) -> Table:
    parts = list(parts_of("improvements", chunks))
    return {name: np.concatenate([[], *(part[name] for part in parts)]) for name in CURVE_COLUMNS}


def trial_files(trials: Sequence[Trial]) -> dict[str, bytes]:
    """Two files, from which a sweep can be judged again without opening each of its runs."""
    columns = {name: np.concatenate([t.curve[name] for t in trials]) for name in CURVE_COLUMNS}
    columns["trial"] = np.repeat(np.arange(len(trials)), [len(t.curve["value"]) for t in trials])
    pq.write_table(pa.table(columns), curves := io.BytesIO())
    facts = [{name: v for name, v in vars(trial).items() if name != "curve"} for trial in trials]
    return {"trials.json": json.dumps(facts).encode(), "curves.parquet": curves.getvalue()}


def stored_trials(store: "Store", entry: "Entry") -> tuple[list[Trial], int]:
    """The trials of a run or a sweep, and the number of its runs that have not ended."""
    if entry.level == "sweep" and entry.state == FINISHED:
        facts, curves = store.read_json(entry, "trials.json"), store.read_table(entry, "curves")
        edges = np.searchsorted(curves["trial"], np.arange(1, len(facts)))
        columns = {name: np.split(curves[name].to_numpy(), edges) for name in CURVE_COLUMNS}
        return [
            Trial(**fact, curve={name: parts[place] for name, parts in columns.items()})
            for place, fact in enumerate(facts)
        ], 0
    runs = store.runs_of(entry) if entry.level == "sweep" else [entry]
    ended = [run for run in runs if run.state in (FINISHED, FAILED)]
    return with_differences([_stored_trial(store, run) for run in ended]), len(runs) - len(ended)


def _stored_trial(store: "Store", run: "Entry") -> Trial:
    recipe, result, curve = store.read_json(run, "recipe.json"), {}, curve_of([])
    if run.state == FINISHED:
        result, table = store.read_json(run, "result.json"), store.read_table(run, "improvements")
        curve = {name: table[name].to_numpy() for name in CURVE_COLUMNS}
    row = {"id": run.id, "status": run.state, "error": run.error}
    row |= {name: result.get(name) for name in SCALARS}
    settings, changes = recipe["settings"], recipe.get("changes", False)
    return Trial({}, settings, recipe["maximize"], row, curve, yardstick_of(result), changes)


def with_differences(trials: Sequence[Trial]) -> list[Trial]:
    """Give runs from anywhere their points: the fewest keys that tell their settings apart."""
    swept = [key for trial in trials for key in trial.point if key in trial.settings]
    candidates = dict.fromkeys([*swept, *(key for trial in trials for key in trial.settings)])
    # Problems first, and then groups: a choice of group explains the values that come with it.
    ordered = sorted(
        candidates,
        key=lambda k: (not is_problem_key(k), k not in swept, not _is_group(k, candidates)),
    )
    keys: list[str] = []
    groups = [list(trials)]
    for key in ordered:
        if key.split(".")[0] not in _NOT_A_SETTING:
            finer = [part for group in groups for part in _split(group, key)]
            if len(finer) > len(groups):
                keys, groups = [*keys, key], finer
    return [
        dataclasses.replace(t, point={key: t.settings.get(key) for key in keys}) for t in trials
    ]


def _is_group(key: str, keys: Iterable[str]) -> bool:
    return any(other.startswith(f"{key}.") for other in keys)


def _split(trials: list[Trial], key: str) -> list[list[Trial]]:
    first = trials[0].settings.get(key)
    if all(trial.settings.get(key) == first for trial in trials):
        return [trials]
    return grouped(trials, lambda trial: trial.settings.get(key))
