"""What format 1 did not store, worked out from what it did."""

import dataclasses
import hashlib
from pathlib import Path
from typing import Any

from islands.config.catalogue import GROUPS
from islands.config.inputs import Inputs, is_file, name_of_file
from islands.config.overrides import BUDGETS, Overrides
from islands.config.plan import Plan, StoredSettings
from islands.config.values import public
from islands.core.tagging import tagged
from islands.core.types import Plain
from islands.storage.folder import Folder

OLD_CODE = "the function"
"""Format 1's hash of the objective. It can be compared only with another such."""


def recipe_of(folder: Folder) -> Plain:
    """A run's or a sweep's recipe, in the current format."""
    description = folder.read("description")
    recipe: Plain = description["recipe"]
    if description["format"] > 1:
        return recipe
    first, hashes = _first_folder(description), description.get("inputs", {})
    files = {name_of_file(Path(name), first): hashes[name] for name in _file_names(hashes)}
    swept = recipe.get("request", {}).get("grid", {})
    has_one_problem = not any(key.startswith(("problem", "experiment")) for key in swept)
    if has_one_problem and "problem.target" in description["params"] and hashes:
        files[OLD_CODE] = hashes["the objective"]
    return recipe | {"folder": str(first), "inputs": files}


def comparable_with_format_1(before: Inputs, now: Inputs) -> tuple[Inputs, Inputs]:
    """The hashes that can be compared. Format 1 hashed code, and named some files, differently."""
    old_names = {own: name for name, own in before.items() if name not in now}
    now = {old_names.get(v, k) if k not in before else k: v for k, v in now.items()}
    return (
        {name: own for name, own in before.items() if name != OLD_CODE},
        {name: own for name, own in now.items() if name in before or is_file(name)},
    )


def inputs_in_sweep(sweep_inputs: Inputs, settings: Plain) -> Inputs:
    """A sweep had one list for all its problems. This is the part that belongs to one run."""
    named = str([value for key, value in settings.items() if key.startswith("problem.")])
    return {k: v for k, v in sweep_inputs.items() if k == OLD_CODE or Path(k).parts[0] in named}


def uncounted_work(settings: Plain) -> list[str]:
    """What the searches of that release did outside their evaluations."""
    problem, algorithm = settings["problem"], settings["algorithm"]
    if algorithm == "levenberg" or (algorithm == "auto" and problem in ("fit", "trees")):
        return ["exact slopes"]
    if algorithm == "gp" and problem == "symbolic":
        return ["the fitting of constants"]
    return ["trial children and 2-opt moves"] if algorithm == "eax" else []


def stored_settings(sweep: Folder, plan: Plan) -> StoredSettings:
    """A sweep stored the settings that all its runs shared. The runs that started have the rest."""
    request, recipe = plan.request, sweep.read("description")
    # The params are those of the first start, and a resume may have changed these since.
    has_budget = any(key in request.fixed for key in BUDGETS)
    outdated = ("runtime", "tracking.uri", *(["stop."] if has_budget else []))

    def current(settings: Plain) -> Overrides:
        return {
            key: value
            for key, value in settings.items()
            if not (key.startswith(("grid.", *outdated)) or "${oc.env:" in str(value))
            and key not in {*request.counts, *request.grid, *request.fixed}
        }

    stored = StoredSettings(current(recipe["params"]), [])
    points = []
    for entry in dataclasses.replace(plan, stored=stored).entries():
        run = sweep.run_at(entry.point, request.seeds(entry.config.spec.seed)[0])
        if own := run.read("description"):
            points.append((public(entry.asked), current(own["recipe"]["settings"])))
    return StoredSettings(stored.shared, points)


def with_tuples_for_lists(space: Any) -> Any:
    """Format 1 wrote a choice that was a tuple as a list."""

    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    if isinstance(space, list):
        return list(map(with_tuples_for_lists, space))
    if not isinstance(space, dict):
        return space
    if isinstance(space.get("choices"), list):
        return {"choices": tagged(list(map(frozen, space["choices"])))}
    return {name: with_tuples_for_lists(variable) for name, variable in space.items()}


def _file_names(hashes: Inputs) -> list[str]:
    others = ("the objective", "the code of your own classes", "the config")
    return [name for name in hashes if name not in others]


def _first_folder(description: Plain) -> Path:
    """Where it started: the folder whose files, as the absolute paths name them, are here too."""
    hashes, config_dir = description.get("inputs", {}), description["recipe"]["config_dir"]
    for name in _file_names(hashes):
        for folder in reversed(Path(name).parents if Path(name).is_absolute() else []):
            here = Path(name).relative_to(folder)
            if here.is_file() and hashlib.sha256(here.read_bytes()).hexdigest() == hashes[name]:
                return folder
    for folder in [*reversed(Path(config_dir).parents), Path(config_dir)] if config_dir else []:
        here = Path(config_dir).relative_to(folder)
        if any(any(here.glob(f"{group}/*.yaml")) for group in (*GROUPS, "experiment")):
            return folder
    return Path.cwd()
