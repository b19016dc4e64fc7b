"""`islands.sweep`, `islands.baseline` and `islands.compare`."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from islands.analysis.trial import Trial
from islands.api.campaign import Campaign, jobs_of
from islands.api.fronts import on_one_reference
from islands.api.runs import NoticesOnly
from islands.api.sweep_result import IN_VERDICT, Sweep
from islands.api.trials import stored_trials, with_differences
from islands.config.catalogue import OPERATOR_GROUPS
from islands.config.grid import Entry, Interval, ends_of, entries_of, points_of, refuse_if_large
from islands.config.overrides import Overrides, flatten, under
from islands.config.request import Request, overrides_of
from islands.config.run_config import Composer
from islands.errors import BadInput, RunFailed
from islands.runtime.stage import Watcher
from islands.storage.folder import FAILED, FINISHED, Folder

if TYPE_CHECKING:
    from islands.tracking.store import Store

SWEEP_COUNTS, BASELINE_COUNTS = {"seeds": 10}, {"seeds": 30}


def sweep(
    config: Mapping[str, Any] | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    *,
    seeds: int | None = None,
    config_dir: str | Path | None = None,
) -> Sweep:
    """Run every combination of the grid's values with each seed, and rank them."""
    composer = Composer(config_dir)
    overrides = with_counts(flatten(config or {}), seeds=seeds)
    request = Request.read(
        "sweep", overrides, flatten(grid or {}), SWEEP_COUNTS, composer.catalogue
    )
    return run_sweep(request, composer, NoticesOnly())


def baseline(
    id: str,
    config: Mapping[str, Any] | None = None,
    *,
    seeds: int | None = None,
    uri: str | None = None,
) -> Sweep:
    """Compare a run's settings with isolated islands, one population and random search."""
    overrides = with_counts(flatten(config or {}), seeds=seeds)
    return run_sweep(*baseline_request(id, overrides, uri), NoticesOnly())


def compare(
    *ids: str, by: str | None = None, budget: int | None = None, uri: str | None = None
) -> Sweep:
    """The verdict on stored sweeps and runs, at their smallest budget or a smaller one."""
    from islands.tracking.store import Store

    return compare_stored(Store(uri), ids or ["last"], by, budget)


def with_counts(overrides: Overrides, **counts: int | None) -> Overrides:
    return overrides | {name: count for name, count in counts.items() if count is not None}


def run_sweep(
    request: Request, composer: Composer, watcher: Watcher, folder: Folder | None = None
) -> Sweep:
    entries = planned(request, composer)
    jobs = jobs_of(composer, entries, request.seeds(entries[0].config.model.seed))
    watcher.notice(
        f"{len(jobs):,} runs: {len(entries):,} settings x {request.counts['seeds']:,} seeds"
    )
    campaign = Campaign(request, entries, watcher, folder)
    with campaign.open():
        with campaign.running() as run_all:
            trials = run_all(jobs)
        return conclude(campaign, trials)


def conclude(campaign: Campaign, trials: Sequence[Trial], notes: Sequence[str] = ()) -> Sweep:
    if all(trial.row["status"] == FAILED for trial in trials):
        raise RunFailed(f"Every run failed. The first: {trials[0].row['error']}")
    trials = campaign.comparable(trials)
    campaign.await_ids(trials)
    known_as = campaign.folder.public_id() if campaign.is_tracked else None
    result = Sweep.of(known_as, trials, notes=notes)
    if campaign.is_tracked:
        files, summary = result.record()
        for name, content in files.items():
            campaign.folder.add_artifact(name, content)
        campaign.report(FINISHED, **summary)
    return result


def planned(request: Request, composer: Composer) -> list[Entry]:
    """Every setting, checked before any run starts."""
    if request.kind == "baseline":
        refuse_if_large({"arrangement": range(4)}, request.counts["seeds"])
        return _arrangements(request.fixed, composer)
    if request.kind == "tune":
        return entries_of(composer, request.fixed, ends_of(request.grid))
    for key, values in request.grid.items():
        if isinstance(values, Interval):
            raise BadInput(f"{key} is an interval, which a grid cannot cover. Use `islands tune`.")
    refuse_if_large(request.grid, request.counts["seeds"])
    return entries_of(composer, request.fixed, points_of(request.grid))


def baseline_request(id: str, overrides: Overrides, uri: str | None) -> tuple[Request, Composer]:
    from islands.tracking.store import Store

    store = Store(uri)
    entry = store.find(id)
    if entry.level != "run":
        raise BadInput(f"{entry.id[:8]} is a sweep. Give the id of one of its runs.")
    recipe, result = store.read_json(entry, "recipe.json"), store.read_json(entry, "result.json")
    of_machine = ("runtime.", "tracking.uri")
    stored = {k: v for k, v in overrides_of(recipe).items() if not k.startswith(of_machine)}
    stored |= {"stop.generations": None, "stop.seconds": None, "stop.stagnation": None}
    stored |= {"stop.evaluations": result["budget"] or result["evaluations"], "tracking.uri": uri}
    composer = Composer(recipe["config_dir"])
    overrides = under(stored, overrides)
    request = Request.read("baseline", overrides, {}, BASELINE_COUNTS, composer.catalogue)
    for key in request.grid:
        raise BadInput(f"A baseline takes one value of {key}, not several.")
    return request, composer


def _arrangements(fixed: Overrides, composer: Composer) -> list[Entry]:
    def without(*sections: str) -> Overrides:
        return {key: value for key, value in fixed.items() if key.split(".")[0] not in sections}

    own = composer.compose(fixed)
    islands = own.model.islands
    variants = {
        "isolated islands": without("topology") | {"topology": "none"},
        "one population": without("island", "topology")
        | {"islands": 1, "population": sum(island.population for island in islands)},
    }
    variants = variants if len(islands) > 1 else {}
    variants["random search"] = without("island", "algorithm", *OPERATOR_GROUPS)
    variants["random search"] |= {"algorithm": "random"}
    configs = {"as it ran": own} | {name: composer.compose(v) for name, v in variants.items()}
    return [
        Entry({"arrangement": name}, config)
        for name, config in configs.items()
        if config is own or config.settings != own.settings
    ]


def compare_stored(store: "Store", ids: Sequence[str], by: str | None, budget: int | None) -> Sweep:
    entries = {entry.id: entry for entry in map(store.find, ids)}
    found = [stored_trials(store, entry) for entry in entries.values()]
    trials, notes = [trial for own, _ in found for trial in own], []
    if unfinished := sum(count for _, count in found):
        notes.append(f"{unfinished:,} runs have not ended, and are left out.")
    if not trials:
        raise BadInput("None of these runs has ended, so there is nothing to compare.")
    if len(entries) > 1:
        trials = with_differences([t for t in trials if t.row.get(IN_VERDICT, True)])
        distinct = {json.dumps([t.point, t.settings["seed"]]): t for t in trials}
        if repeats := len(trials) - len(distinct):
            notes.append(f"{repeats:,} runs repeat another's setting and seed, and count once.")
        trials = list(distinct.values())
    trials = on_one_reference(trials, lambda t: store.read_table(store.find(t.row["id"]), "fronts"))
    id = next(iter(entries)) if len(entries) == 1 else None
    return Sweep.of(id, trials, by=by, budget=budget, notes=notes)
