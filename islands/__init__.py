"""A distributed experiment runner for evolutionary computation."""

import importlib
from typing import TYPE_CHECKING, Any

from islands.errors import BadInput as BadInput
from islands.errors import Interrupted as Interrupted
from islands.errors import RunFailed as RunFailed

if TYPE_CHECKING:
    from islands.api.optimise import maximize as maximize
    from islands.api.optimise import minimize as minimize
    from islands.api.result import Result as Result
    from islands.api.resuming import resume as resume
    from islands.api.runs import load as load
    from islands.api.runs import run as run
    from islands.api.runs import shutdown as shutdown
    from islands.api.sweep_result import Sweep as Sweep
    from islands.api.sweeps import baseline as baseline
    from islands.api.sweeps import compare as compare
    from islands.api.sweeps import sweep as sweep
    from islands.api.syncing import sync as sync
    from islands.api.tuning import tune as tune
    from islands.config.grid import Interval as Interval
    from islands.gallery.chromosomes.space import Chromosomes as Chromosomes
    from islands.gallery.genetic_programming.formulas import Formulas as Formulas
    from islands.spaces.permutations import Permutation as Permutation
    from islands.spaces.variables import Choice as Choice
    from islands.spaces.variables import Float as Float
    from islands.spaces.variables import Int as Int

# Imported on first use, so that `import islands` and `islands --help` are quick.
_EXPORTS = {
    "api.optimise": ["maximize", "minimize"],
    "spaces.variables": ["Choice", "Float", "Int"],
    "gallery.chromosomes.space": ["Chromosomes"],
    "gallery.genetic_programming.formulas": ["Formulas"],
    "spaces.permutations": ["Permutation"],
    "api.result": ["Result"],
    "api.resuming": ["resume"],
    "api.syncing": ["sync"],
    "api.runs": ["load", "run", "shutdown"],
    "api.sweep_result": ["Sweep"],
    "api.sweeps": ["baseline", "compare", "sweep"],
    "api.tuning": ["tune"],
    "config.grid": ["Interval"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'islands' has no attribute {name!r}")
    return getattr(importlib.import_module(f"islands.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return ["BadInput", "Interrupted", "RunFailed", *_HOMES]
