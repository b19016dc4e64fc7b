"""What a run's folder says of it: enough to deliver it to MLflow, and to resume it."""

import functools
import importlib.metadata
import json
import platform
from collections.abc import Sequence

from islands.config.request import Request
from islands.config.run_config import RunConfig
from islands.core.secrets import without_credentials
from islands.core.types import Plain
from islands.tracking.settings import Tracked, store_uri

_LIBRARIES = ("islands", "numpy", "numba", "llvmlite", "scipy", "ray", "mlflow", "hydra-core")


@functools.cache
def versions() -> str:
    found = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    machine = {"python": platform.python_version(), "platform": platform.platform()}
    return json.dumps(found | machine, indent=2)


def destination(config: RunConfig) -> Plain:
    """Where the records go. Credentials are never written down."""
    if not isinstance(config.tracking, Tracked):
        return {}
    is_secret = "tracking.uri" in config.expressions
    uri = None if is_secret else without_credentials(store_uri(config.tracking.uri))
    return {"uri": uri, "experiment": config.tracking.experiment}


def describe(config: RunConfig, name: str | None = None) -> Plain:
    settings = config.settings
    recipe = {
        "settings": settings,
        "expressions": config.expressions,
        "config_dir": config.config_dir and str(config.config_dir),
        "maximize": config.model.problem.maximize,
    }
    return destination(config) | {
        "level": "run",
        "name": name or f"{settings['problem']} {settings['algorithm']} seed={settings['seed']}",
        "params": settings,
        "island_params": [
            {"island": index} | own for index, own in enumerate(config.island_settings)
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
        "name": " ".join([request.kind, shared.get("problem", ""), *request.grid]),
        "params": shared | grid | request.counts,
        "recipe": recipe,
        "texts": {"recipe.json": json.dumps(recipe, indent=2), "versions.json": versions()},
    }
