"""`islands.resume`: going on from what a folder holds, with the settings that it stored."""

import contextlib
import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from islands.api import format_1
from islands.api.description import file_inputs
from islands.api.execution import execute
from islands.api.keywords import as_arguments
from islands.api.life_cycle import BY_HAND
from islands.api.result import Result
from islands.api.runs import NoticesOnly
from islands.api.syncing import store_of
from islands.api.unchanged import Changed, require_same_hashes, require_unchanged
from islands.archipelago.progress import Callback
from islands.archipelago.spec import RunSpec
from islands.config.grid import Grid, split_grid
from islands.config.objects import is_component
from islands.config.origin import Origin
from islands.config.overrides import Named, Overrides, extended, flatten, name_of
from islands.config.plan import Entry, Plan, StoredSettings
from islands.config.request import Request, overrides_of, read_count
from islands.config.run_config import Composer, RunConfig
from islands.config.values import public
from islands.core.types import Plain
from islands.errors import BadInput
from islands.problems import function
from islands.problems.problem import Problem
from islands.runtime.executor import Watcher
from islands.secrets import has_mask
from islands.storage.folder import FORMAT, Folder
from islands.storage.recorder import newest_intact_checkpoint
from islands.tracking.settings import full_uri

if TYPE_CHECKING:
    from islands.api.sweep_result import Sweep

ADJUSTABLE = (
    "stop.",
    "runtime",
    "checkpoint.",
    "tracking.uri",
    "evaluation.cpus",
    "evaluation.gpus",
)
"""The starts of the keys that a resume may change."""
_CODE = ("problem.target", "problem.constraints", "problem.equalities", "problem.args")
Checked = TypeVar("Checked")


def resume(
    id: str = "last",
    config: Mapping[str, Any] | None = None,
    *,
    seeds: int | None = None,
    objective: Callable[..., Any] | Sequence[Callable[..., Any]] | None = None,
    constraints: Any = None,
    equalities: Any = None,
    args: Any = None,
    callback: Callback | None = None,
) -> "Result | Sweep":
    """Finish a run, a sweep or a tuning, or extend it.

    Args:
        id: its id, the start of that, or "last".
        config: a larger `stop.*`, another `runtime.*`, a tuning's larger `trials` or `confirm`,
            or a key whose value could not be stored whole, such as one with a secret.
        seeds: a larger number of seeds, for a sweep or a tuning.
        objective: the function, if it cannot be imported. If it was swept, the list of them.
        constraints: likewise.
        equalities: likewise.
        args: the objective's further arguments, unless they were all numbers.
        callback: for a run, as in `islands.run`.

    Returns:
        What the first call would have returned, had it been given these settings.

    Raises:
        BadInput: if another setting would change, or the objective or its data has changed.
    """
    overrides = flatten(config or {}) | ({} if seeds is None else {"seeds": seeds})
    code = given_again(objective, constraints, equalities, args)
    watcher = NoticesOnly()
    with claimed(id) as folder:
        if folder.read("description")["level"] == "run":
            return execute(
                resumed_config(folder, overrides, code, watcher), watcher, folder, callback
            )
        if callback is not None:
            raise BadInput("A callback follows one run, and that is a sweep.")
        return resume_sweep(folder, overrides, code, watcher)


def given_again(objective: Any, constraints: Any, equalities: Any, args: Any) -> Overrides:
    """The keys of the code and data that could not be stored."""
    given = {
        "problem" if isinstance(objective, Problem) else "problem.target": objective,
        "problem.constraints": constraints,
        "problem.equalities": equalities,
        "problem.args": None if args is None else as_arguments(args),
    }
    return {key: value for key, value in given.items() if value is not None}


@contextlib.contextmanager
def claimed(id: str, by_hand: bool = False) -> Iterator[Folder]:
    folder = Folder.find(id)
    description = folder.read("description")
    if description["format"] > FORMAT:
        raise BadInput(f"{id} was written by a newer release of islands.")
    if sweep := description.get("sweep"):
        raise BadInput(f"{id} is part of a sweep. Use: islands resume {sweep[:8]}")
    is_by_hand = description["params"].get("problem.target") == public(function.by_hand)
    if is_by_hand != by_hand:
        other = f"{id} is not the run of an Optimizer. Use: islands resume {id}"
        raise BadInput(BY_HAND if is_by_hand else other)
    folder.claim()
    try:
        yield folder
    finally:
        folder.release()


def resumed_config(
    folder: Folder, overrides: Overrides, code: Overrides, watcher: Watcher
) -> RunConfig:
    recipe = format_1.recipe_of(folder)
    composer, stored = _composer(recipe), overrides_of(recipe)

    def checked(changes: Overrides) -> RunConfig:
        before, after = (
            composer.compose_leniently(extended(stored, own, recipe["given"]))
            for own in (_without_stops(changes), changes)
        )
        after.refuse_unused(changes)
        _require_same_but_for_secrets(recipe["settings"], after, overrides)
        _require_no_sooner(before.spec, after.spec, lambda: [folder])
        require_unchanged([(folder, after)], watcher)
        return dataclasses.replace(after, given=tuple(sorted({*recipe["given"], *overrides})))

    return _with_changes(checked, folder, recipe["settings"], overrides, code)


def resume_sweep(
    folder: Folder, overrides: Overrides, code: Overrides, watcher: Watcher
) -> "Sweep":
    from islands.api.sweeps import run_sweep

    recipe = format_1.recipe_of(folder)
    composer, request = _composer(recipe), Request.restore(recipe["request"])
    counts = _counts(request, overrides)
    grid = _grid_given_again(request, overrides, code, composer)
    overrides, code = (
        {key: value for key, value in own.items() if key not in {*counts, *grid}}
        for own in (overrides, code)
    )
    stored = StoredSettings(**recipe["settings"]) if "settings" in recipe else None
    shared = stored.shared if stored else folder.read("description")["params"]

    def plan_with(changes: Overrides) -> Plan:
        fixed = extended(request.fixed, changes, request.fixed)
        asked = dataclasses.replace(request, fixed=fixed, grid=grid, counts=counts)
        return Plan(asked, composer, stored, changes)

    def checked(changes: Overrides) -> Plan:
        before, after = plan_with(_without_stops(changes)), plan_with(changes)
        before.stored = after.stored = stored or format_1.stored_settings(folder, before)
        entries = after.entries()
        _require_same_but_for_secrets(shared, entries[0].config, overrides)
        for old, new in zip(before.entries(), entries, strict=True):
            _require_no_sooner(old.config.spec, new.config.spec, _runs_of(folder, request, old))
        require_same_hashes(recipe["inputs"], file_inputs([entry.config for entry in entries]))
        require_unchanged(_runs_to_check(folder, request, entries), watcher)
        return after

    plan = _with_changes(checked, folder, shared, overrides, code)
    if request.kind == "tune":
        from islands.api.tuning import run_tuning

        return run_tuning(plan, watcher, folder)
    return run_sweep(plan, watcher, folder)


def _composer(recipe: Plain) -> Composer:
    return Composer(origin=Origin(recipe["folder"], recipe["config_dir"]))


def _with_changes(
    checked: Callable[[Overrides], Checked],
    folder: Folder,
    stored: Plain,
    overrides: Overrides,
    code: Overrides,
) -> Checked:
    """Call `checked` with all that differs from the stored settings."""
    for key, value in overrides.items():
        is_given_again = key in stored and (has_mask(stored[key]) or public(value) == stored[key])
        if not (key.startswith(ADJUSTABLE) or is_given_again):
            raise BadInput(
                f"{key} cannot change in a resume. Only a larger stop.*, a sweep's seeds, "
                "runtime.*, checkpoint.every and the store's credentials can."
            )
    # A function keeps its stored name, by which the runs of a sweep are told apart.
    changes = overrides | {key: Named(own, stored.get(key)) for key, own in code.items()}
    description = folder.read("description")
    if description.get("uri"):
        uri = store_of(folder, name_of(overrides.get("tracking.uri")))
        if "tracking.uri" in overrides or full_uri(uri) != full_uri(stored.get("tracking.uri")):
            changes["tracking.uri"] = uri
    with _explaining_lost_code():
        try:
            return checked(changes)
        except Changed:
            space = format_1.with_tuples_for_lists(stored.get("problem.space"))
            if description["format"] > 1 or space == stored.get("problem.space"):
                raise
        return checked(changes | {"problem.space": space})


def _without_stops(changes: Overrides) -> Overrides:
    return {key: value for key, value in changes.items() if not key.startswith("stop.")}


def _counts(request: Request, overrides: Overrides) -> dict[str, int]:
    counts = {name: read_count(name, overrides.get(name, n)) for name, n in request.counts.items()}
    for name, earlier in request.counts.items():
        if counts[name] < earlier:
            raise BadInput(f"`{name}` can only grow, and it is {earlier:,}.")
    if request.listed_seeds and counts != request.counts:
        raise BadInput("`seeds` can only grow in a sweep that was started with seeds=N.")
    return counts


def _grid_given_again(
    request: Request, overrides: Overrides, code: Overrides, composer: Composer
) -> Grid:
    """The grid, with the functions and the secrets that could not be stored."""
    grid = dict(request.grid)
    for key in grid.keys() & {*overrides, *code}:
        are_objects = isinstance(own := overrides.get(key), list) and all(map(is_component, own))
        if not (key in code or are_objects or has_mask(grid[key])):
            raise BadInput(f"{key} is swept, so it cannot be changed.")
        value = (overrides | code)[key]
        values = split_grid(request.fixed | {key: value}, composer.catalogue)[1].get(key, value)
        if not isinstance(values, list | tuple) or len(values) != len(grid[key]):
            raise BadInput(f"{key} is swept, so give a list of its {len(grid[key])} values.")
        grid[key] = [Named(own, name) for own, name in zip(values, grid[key], strict=True)]
    return grid


def _runs_of(sweep: Folder, request: Request, entry: Entry) -> Callable[[], list[Folder]]:
    seeds = request.seeds(entry.config.spec.seed)
    if request.kind == "tune":
        return sweep.runs
    return lambda: [sweep.run_at(entry.point, seed) for seed in seeds]


def _runs_to_check(
    sweep: Folder, request: Request, entries: Sequence[Entry]
) -> list[tuple[Folder, RunConfig]]:
    """A saved run of each problem, with a config that has that problem."""
    classes = {name: own for entry in entries for name, own in entry.config.search_inputs.items()}
    found = {}
    for entry in entries[:1] if request.kind == "tune" else entries:  # it has one problem
        for run in _runs_of(sweep, request, entry)():
            if run.has_checkpoint():
                searched = run.read("description")["recipe"].get("search_inputs", {})
                now = classes | entry.config.search_inputs
                require_same_hashes(searched, now, only_known=True)
                found[id(entry.config.spec.problem)] = run, entry.config
    return list(found.values())


@contextlib.contextmanager
def _explaining_lost_code() -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        if not str(error).startswith(_CODE):
            raise
        raise BadInput(
            f"{error} What cannot be imported resumes from Python, with "
            "islands.resume(ID, objective=f, constraints=g, args=args)."
        ) from None


def _require_same_but_for_secrets(stored: Plain, config: RunConfig, overrides: Overrides) -> None:
    for key in overrides:
        if not key.startswith(ADJUSTABLE) and config.settings[key] != stored[key]:
            raise BadInput(f"Only the secrets in {key} may differ from the stored {stored[key]}")


def _require_no_sooner(before: RunSpec, after: RunSpec, runs: Callable[[], list[Folder]]) -> None:
    sign = before.sign

    def limits(spec: RunSpec) -> dict[str, float]:
        stop = spec.stop
        return {
            "the budget": spec.budget() or math.inf,
            "stop.stagnation": stop.stagnation or math.inf,
            "stop.target": math.inf if stop.target is None else -sign * stop.target,
        }

    old, new = limits(before), limits(after)
    if old["the budget"] == math.inf and new["the budget"] < math.inf:
        old["the budget"] = max(map(_evaluations_saved, runs()), default=0)
    if before.stop.seconds and after.stop.seconds:
        old["stop.seconds"], new["stop.seconds"] = before.stop.seconds, after.stop.seconds
    for name in old:
        if new[name] < old[name]:
            raise BadInput(
                f"A resume can only go further, and {name} would now stop the run sooner. "
                "`islands compare --budget` looks at a smaller budget."
            )


def _evaluations_saved(run: Folder) -> int:
    state = newest_intact_checkpoint(run).get("state", {"islands": []})
    return sum(island["evaluations"] for island in state["islands"])
