"""`islands.sweep`, `islands.baseline` and `islands.compare`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from islands.analysis.trial import Trial
from islands.api.campaign import Campaign, jobs_of
from islands.api.runs import NoticesOnly
from islands.api.stored import Finder, verdict_on
from islands.api.sweep_result import Sweep
from islands.config.origin import Origin
from islands.config.overrides import Overrides, flatten, under
from islands.config.plan import Plan
from islands.config.request import Request, overrides_of
from islands.config.run_config import Composer
from islands.errors import BadInput, RunFailed
from islands.runtime.executor import Watcher
from islands.storage.folder import FAILED, FINISHED, Folder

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
    return run_sweep(Plan(request, composer), NoticesOnly())


def baseline(
    id: str,
    config: Mapping[str, Any] | None = None,
    *,
    seeds: int | None = None,
    uri: str | None = None,
) -> Sweep:
    """Compare a run's settings with isolated islands, one population and random search."""
    overrides = with_counts(flatten(config or {}), seeds=seeds)
    return run_sweep(baseline_plan(id, overrides, uri), NoticesOnly())


def compare(
    *ids: str, by: str | None = None, budget: int | None = None, uri: str | None = None
) -> Sweep:
    """The verdict on stored sweeps and runs, at their smallest budget or a smaller one."""
    return verdict_on(list(map(Finder(uri).find, ids or ["last"])), by, budget)


def with_counts(overrides: Overrides, **counts: int | None) -> Overrides:
    return overrides | {name: count for name, count in counts.items() if count is not None}


def run_sweep(plan: Plan, watcher: Watcher, folder: Folder | None = None) -> Sweep:
    request, entries = plan.request, plan.entries()
    jobs = jobs_of(plan.composer, entries, request.seeds(entries[0].config.spec.seed))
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
    result = Sweep.of(campaign.id, trials, notes=notes)
    if campaign.is_tracked:
        files, summary = result.record()
        for name, content in files.items():
            campaign.folder.add_artifact(name, content)
        campaign.report(FINISHED, **summary)
    return result


def baseline_plan(id: str, overrides: Overrides, uri: str | None) -> Plan:
    run = Finder(uri).find(id)
    if run.level != "run":
        raise BadInput(f"{run.id[:8]} is a sweep. Give the id of one of its runs.")
    recipe, result = run.recipe(), run.result()
    of_machine = ("runtime.", "tracking.uri")
    stored = {k: v for k, v in overrides_of(recipe).items() if not k.startswith(of_machine)}
    stored |= {"stop.generations": None, "stop.seconds": None, "stop.stagnation": None}
    stored |= {"stop.evaluations": result.budget or result.evaluations, "tracking.uri": uri}
    composer = Composer(origin=Origin(recipe.get("folder", str(Path.cwd())), recipe["config_dir"]))
    request = Request.read(
        "baseline", under(stored, overrides), {}, BASELINE_COUNTS, composer.catalogue
    )
    for key in request.grid:
        raise BadInput(f"A baseline takes one value of {key}, not several.")
    composer.compose_leniently(request.fixed).refuse_unused(overrides)
    return Plan(request, composer)
