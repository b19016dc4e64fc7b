"""What a run's folder says of it: enough to deliver it to MLflow, and to resume it."""

import functools
import hashlib
import importlib.metadata
import json
import platform
from collections.abc import Sequence
from pathlib import Path

from islands.config.request import Request
from islands.config.run_config import RunConfig
from islands.core.own_code import digest
from islands.core.secrets import without_credentials
from islands.core.types import Plain
from islands.runtime.shipping import files_under, own_classes
from islands.tracking.settings import Tracked, sqlite_path, sqlite_uri, store_uri

ADJUSTABLE = (
    "stop.",
    "runtime",
    "checkpoint.",
    "tracking.uri",
    "evaluation.cpus",
    "evaluation.gpus",
)
"""The starts of the keys that a resume may change."""
_LIBRARIES = ("islands", "numpy", "numba", "llvmlite", "scipy", "ray", "mlflow", "hydra-core")


@functools.cache
def versions() -> str:
    found = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    machine = {"python": platform.python_version(), "platform": platform.platform()}
    return json.dumps(found | machine, indent=2)


def public_uri(given: str | None) -> str:
    """With no credentials. A file in the working folder is relative, so that both can move."""
    uri = store_uri(given)
    if (path := sqlite_path(uri)) and path.is_relative_to(Path.cwd()):
        return sqlite_uri(path.relative_to(Path.cwd()))
    return without_credentials(uri)


def inputs_of(configs: Sequence[RunConfig]) -> dict[str, str]:
    """Hashes of all that must stay the same for a resume, each under a name for a message."""
    problems = {id(config.model.problem): config.model.problem for config in configs}.values()
    inputs = {}
    for path in set(files_under(path for problem in problems for path in problem.files)):
        with path.open("rb") as file:
            inputs[str(path)] = hashlib.file_digest(file, "sha256").hexdigest()
    classes = dict.fromkeys(kind for config in configs for kind in own_classes(config.model))
    lasting = [
        {key: v for key, v in config.settings.items() if not key.startswith(ADJUSTABLE)}
        for config in configs
    ]
    for settings in lasting:  # the same function may come back under another name
        settings.pop("problem.target", None)
        settings.pop("problem.constraints", None)
    return inputs | {
        "the objective": digest(tuple(problem.identity() for problem in problems)),
        "the code of your own classes": digest(tuple(classes)),
        "the config": digest(json.dumps(lasting, sort_keys=True)),
    }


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
        "config_dir": config.config_dir and str(config.config_dir),
        "given": config.given,
        "maximize": config.model.problem.maximize,
        "changes": config.model.problem.changes,
    }
    return destination(config) | {
        "level": "run",
        "name": name or f"{settings['problem']} {settings['algorithm']} seed={settings['seed']}",
        "params": settings,
        "island_params": [
            {"island": index, "search": config.model.algorithm_on(index).name} | own
            for index, own in enumerate(config.island_settings)
        ],
        "recipe": recipe,
        "texts": {
            "config.yaml": config.as_yaml(),
            "recipe.json": json.dumps(recipe, indent=2, ensure_ascii=False),
            "versions.json": versions(),
        },
    }


def describe_sweep(request: Request, configs: Sequence[RunConfig]) -> Plain:
    first, stored = configs[0], request.stored()
    shared = {
        key: value
        for key, value in first.settings.items()
        if all(key in config.settings and config.settings[key] == value for config in configs)
    }
    grid = {f"grid.{key}": values for key, values in stored["grid"].items()}
    recipe = {"request": stored, "config_dir": first.config_dir and str(first.config_dir)}
    return destination(first) | {
        "level": "sweep",
        "inputs": inputs_of(configs),
        "name": " ".join([request.kind, shared.get("problem", ""), *request.grid]),
        "params": shared | grid | request.counts,
        "recipe": recipe,
        "texts": {"recipe.json": json.dumps(recipe, indent=2), "versions.json": versions()},
    }
