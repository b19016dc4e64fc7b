"""What a run's folder says of it: enough to deliver it to MLflow, and to resume it."""

import functools
import importlib.metadata
import json
import platform
from collections.abc import Sequence
from pathlib import Path

from islands.config.inputs import Inputs, is_file
from islands.config.plan import Entry, StoredSettings, shared_settings
from islands.config.request import Request
from islands.config.run_config import RunConfig
from islands.core.types import Plain
from islands.secrets import without_credentials
from islands.tracking.settings import Tracked, sqlite_path, sqlite_uri, store_uri

_LIBRARIES = ("islands", "numpy", "numba", "llvmlite", "scipy", "ray", "mlflow", "hydra-core")


@functools.cache
def versions() -> str:
    found = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    machine = {"python": platform.python_version(), "platform": platform.platform()}
    return json.dumps(found | machine, indent=2)


def public_uri(given: str | None) -> str:
    """The URI to store: no credentials, and a relative path for a file in the working folder."""
    uri = store_uri(given)
    if (path := sqlite_path(uri)) and path.is_relative_to(Path.cwd()):
        return sqlite_uri(path.relative_to(Path.cwd()))
    return without_credentials(uri)


def file_inputs(configs: Sequence[RunConfig]) -> Inputs:
    return {name: own for c in configs for name, own in c.inputs.items() if is_file(name)}


def uncounted_work(config: RunConfig) -> list[str]:
    spec = config.spec
    kinds = {id(island): index for index, island in enumerate(spec.islands)}.values()
    works = (spec.algorithm_on(index).uncounted_work(spec.problem.space) for index in kinds)
    return sorted(set(filter(None, works)))


def destination(config: RunConfig) -> Plain:
    """Where the records go. Credentials are never written down."""
    if not isinstance(config.tracking, Tracked):
        return {}
    is_secret = "tracking.uri" in config.expressions
    uri = None if is_secret else public_uri(config.tracking.uri)
    return {"uri": uri, "experiment": config.tracking.experiment}


def describe(config: RunConfig, name: str | None = None) -> Plain:
    settings = config.settings
    recipe = {
        "settings": settings,
        "expressions": config.expressions,
        **config.origin._asdict(),
        "inputs": config.inputs,
        "search_inputs": config.search_inputs,
        "uncounted": uncounted_work(config),
        "given": config.given,
        "maximize": config.spec.sign < 0,
        "changes": config.spec.archive.forgets,
    }
    return destination(config) | {
        "level": "run",
        "name": name or f"{settings['problem']} {settings['algorithm']} seed={settings['seed']}",
        "params": settings,
        "island_params": [
            {"island": index, "search": config.spec.algorithm_on(index).name} | own
            for index, own in enumerate(config.island_settings)
        ],
        "recipe": recipe,
        "texts": {
            "config.yaml": config.as_yaml(),
            "recipe.json": json.dumps(recipe, indent=2, ensure_ascii=False),
            "versions.json": versions(),
        },
    }


def describe_sweep(request: Request, entries: Sequence[Entry], further: Sequence[Entry]) -> Plain:
    """The `further` entries may be run too, but have no part in the params."""
    configs = [entry.config for entry in entries]
    first, stored, shared = configs[0], request.stored(), shared_settings(configs)
    grid = {f"grid.{key}": values for key, values in stored["grid"].items()}
    recipe = {
        "request": stored,
        **first.origin._asdict(),
        "inputs": file_inputs(configs),
        "settings": vars(StoredSettings.of([*entries, *further])),
    }
    return destination(first) | {
        "level": "sweep",
        "name": " ".join([request.kind, shared.get("problem", ""), *request.grid]),
        "params": shared | grid | request.counts,
        "recipe": recipe,
        "texts": {"recipe.json": json.dumps(recipe, indent=2), "versions.json": versions()},
    }
