"""`islands.resume` and `islands.sync`: going on from what a folder holds."""

import contextlib
import dataclasses
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from islands.api.description import ADJUSTABLE, inputs_of, public_uri
from islands.api.execution import execute
from islands.api.result import Result
from islands.api.runs import NoticesOnly
from islands.archipelago.model import Model
from islands.config.overrides import (
    Overrides,
    flatten,
    name_of,
    under,
)
from islands.config.request import Request, overrides_of, read_count
from islands.config.run_config import Composer, RunConfig
from islands.core.types import Plain
from islands.errors import BadInput, RunFailed
from islands.runtime.stage import Watcher
from islands.storage.folder import FORMAT, KILLED, RUNNING, Folder
from islands.storage.recorder import newest_sound_checkpoint
from islands.tracking.courier import Courier
from islands.tracking.settings import store_uri

if TYPE_CHECKING:
    from islands.api.sweep_result import Sweep


def resume(
    id: str = "last",
    config: Mapping[str, Any] | None = None,
    *,
    seeds: int | None = None,
    objective: Callable[..., Any] | None = None,
    constraints: Any = None,
) -> "Result | Sweep":
    """Finish a run or a sweep, or extend it with a larger `stop.*` in `config` or more `seeds`.

    Give `objective` and `constraints` again if they cannot be imported.
    """
    overrides = flatten(config or {}) | ({} if seeds is None else {"seeds": seeds})
    functions = {"problem.target": objective, "problem.constraints": constraints}
    code = {key: function for key, function in functions.items() if function is not None}
    with claimed(id) as folder:
        if folder.read("description")["level"] == "run":
            return execute(resumed_config(folder, overrides, code), NoticesOnly(), folder)
        return resume_sweep(folder, overrides, code, NoticesOnly())


@contextlib.contextmanager
def claimed(id: str) -> Iterator[Folder]:
    folder = Folder.find(id)
    description = folder.read("description")
    if description["format"] > FORMAT:
        raise BadInput(f"{id} was written by a newer release of islands.")
    if sweep := description.get("sweep"):
        raise BadInput(f"{id} is part of a sweep. Use: islands resume {sweep[:8]}")
    folder.claim()
    try:
        yield folder
    finally:
        folder.release()


def resumed_config(folder: Folder, overrides: Overrides, code: Overrides) -> RunConfig:
    description = folder.read("description")
    recipe = description["recipe"]
    composer, stored = Composer(recipe["config_dir"]), overrides_of(recipe) | code
    with _explaining_lost_code():
        before = composer.compose(stored)
    # A key that a later release has added takes its default.
    known = {key: value for key, value in before.settings.items() if key in recipe["settings"]}
    _require_same_inputs(description, [dataclasses.replace(before, settings=known)])
    after = composer.compose(_adjusted(stored, overrides, folder, recipe["given"]))
    _require_no_sooner(before.model, after.model, [folder])
    given = {*recipe["given"], *overrides}
    return dataclasses.replace(after, given=tuple(sorted(given)))


def resume_sweep(
    folder: Folder, overrides: Overrides, code: Overrides, watcher: Watcher
) -> "Sweep":
    from islands.api.campaign import run_folder
    from islands.api.sweeps import planned, run_sweep

    description, overrides = folder.read("description"), dict(overrides)
    composer = Composer(description["recipe"]["config_dir"])
    request = Request.restore(description["recipe"]["request"])
    request = dataclasses.replace(request, fixed=request.fixed | code)
    seeds = read_count("seeds", overrides.pop("seeds", request.counts["seeds"]))
    is_extended = seeds != request.counts["seeds"] or any(k.startswith("stop.") for k in overrides)
    if is_extended and request.kind == "tune":
        raise BadInput("A tuning can be finished but not extended: its choices rest on its budget.")
    if seeds < request.counts["seeds"] or (
        request.listed_seeds and seeds > request.counts["seeds"]
    ):
        raise BadInput("`seeds` can only grow, and only in a sweep that was started with seeds=N.")
    for key in overrides.keys() & request.grid.keys():
        raise BadInput(f"{key} is swept, so it cannot be changed.")
    fixed = _adjusted(request.fixed, overrides, folder, list(request.fixed))
    extended = dataclasses.replace(request, fixed=fixed, counts=request.counts | {"seeds": seeds})
    with _explaining_lost_code():
        before = planned(request, composer)
    _require_same_inputs(description, [entry.config for entry in before])
    for old, new in zip(before, planned(extended, composer), strict=True):
        runs = [run_folder(folder, old.point, s) for s in request.seeds(old.config.model.seed)]
        _require_no_sooner(old.config.model, new.config.model, runs)
    if request.kind == "tune":
        from islands.api.tuning import run_tuning

        return run_tuning(extended, composer, watcher, folder)
    return run_sweep(extended, composer, watcher, folder)


def sync(uri: str | None = None) -> int:
    """Deliver the records that wait in the working folder. Returns how many runs that was."""
    by_store: dict[str, list[Folder]] = {}
    for folder in Folder.all():
        if "uri" in folder.read("description") and not folder.is_alive():
            status = folder.read("status")
            if status["state"] == RUNNING:
                folder.set_status(KILLED, offset=status.get("offset", 0))
            if not folder.is_delivered():
                by_store.setdefault(_store_of(folder, uri), []).append(folder)
    for store, folders in by_store.items():
        courier = Courier.to(store)
        for folder in folders:
            if uri is not None:
                folder.write("description", folder.read("description") | {"uri": public_uri(uri)})
            courier.post(folder)
        if error := courier.flush(None):
            raise RunFailed(f"The records still wait on disk: {error}")
    return sum(map(len, by_store.values()))


def _store_of(folder: Folder, given: str | None) -> str:
    """Credentials are not stored, so they come from the user or from the environment."""
    if sweep := folder.read("description").get("sweep"):
        return _store_of(folder.sibling(sweep), given)
    recorded = folder.read("description")["uri"]
    if given is None:
        usual = os.environ.get("MLFLOW_TRACKING_URI")
        if recorded is None and usual is None:
            raise BadInput("This run's store came from the environment. Give tracking.uri again.")
        return store_uri(usual if usual and recorded in (None, public_uri(usual)) else recorded)
    if recorded not in (None, public_uri(given)) and "run_id" in folder.read("receipt"):
        raise BadInput(f"The run {folder.key[:8]} is recorded in {recorded}, and must go on there.")
    return store_uri(given)


def _adjusted(
    stored: Overrides, overrides: Overrides, folder: Folder, given: Sequence[str]
) -> Overrides:
    for key in overrides:
        if not key.startswith(ADJUSTABLE):
            raise BadInput(
                f"{key} cannot change in a resume. Only a larger stop.*, a sweep's seeds, "
                "runtime.*, checkpoint.every and the store's credentials can."
            )
    kept = {key: stored[key] for key in ("stop.stagnation",) if key in given and key in stored}
    adjusted = under(stored, kept | overrides)
    if folder.read("description").get("uri"):
        adjusted["tracking.uri"] = _store_of(folder, name_of(overrides.get("tracking.uri")))
    return adjusted


@contextlib.contextmanager
def _explaining_lost_code() -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        if not str(error).startswith(("problem.target", "problem.constraints")):
            raise
        raise BadInput(
            f"{error} A function that cannot be imported resumes from Python, with "
            "islands.resume(ID, objective=f, constraints=g)."
        ) from None


def _require_same_inputs(description: Plain, configs: Sequence[RunConfig]) -> None:
    before, now = description["inputs"], inputs_of(configs)
    for name in sorted(before.keys() | now.keys(), key=lambda name: name.startswith("the ")):
        if before.get(name) != now.get(name):
            raise BadInput(f"This cannot be resumed, because {name} has changed since it started.")


def _require_no_sooner(before: Model, after: Model, runs: Sequence[Folder]) -> None:
    sign = before.problem.sign

    def limits(model: Model) -> dict[str, float]:
        stop = model.stop
        return {
            "the budget": model.budget() or math.inf,
            "stop.stagnation": stop.stagnation or math.inf,
            "stop.target": math.inf if stop.target is None else -sign * stop.target,
        }

    old, new = limits(before), limits(after)
    if old["the budget"] == math.inf and new["the budget"] < math.inf:
        old["the budget"] = max(map(_evaluations_saved, runs))
    if before.stop.seconds and after.stop.seconds:
        old["stop.seconds"], new["stop.seconds"] = before.stop.seconds, after.stop.seconds
    for name in old:
        if new[name] < old[name]:
            raise BadInput(
                f"A resume can only go further, and {name} would now stop the run sooner. "
                "`islands compare --budget` looks at a smaller budget."
            )


def _evaluations_saved(run: Folder) -> int:
    state = newest_sound_checkpoint(run).get("state", {"islands": []})
    return sum(island["evaluations"] for island in state["islands"])
