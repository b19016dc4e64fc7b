"""A distributed experiment runner for evolutionary computation."""

import importlib
from typing import TYPE_CHECKING, Any

from islands.errors import BadInput, Interrupted, RunFailed

if TYPE_CHECKING:
    from islands.algorithms.algorithm import Algorithm
    from islands.algorithms.state import State
    from islands.api.optimise import maximize, minimize
    from islands.api.optimizer import Optimizer, Trial
    from islands.api.result import Result
    from islands.api.resuming import resume
    from islands.api.runs import load, run, shutdown
    from islands.api.sweep_result import Sweep
    from islands.api.sweeps import baseline, compare, sweep
    from islands.api.syncing import sync
    from islands.api.tuning import tune
    from islands.archipelago.migration import Migration
    from islands.archipelago.progress import Progress
    from islands.archipelago.topology import Topology
    from islands.config.grid import Interval
    from islands.core.evaluations import Evaluations
    from islands.core.population import Population
    from islands.gallery.chromosomes.space import Chromosomes
    from islands.gallery.genetic_programming.formulas import Formulas
    from islands.operators.operator import Crossover, Mutation, Selection
    from islands.problems.outcome import Outcome
    from islands.problems.problem import Problem
    from islands.spaces.box import Box
    from islands.spaces.permutations import Permutation
    from islands.spaces.variables import Choice, Float, Int

__all__ = [
    "Algorithm",
    "BadInput",
    "Box",
    "Choice",
    "Chromosomes",
    "Crossover",
    "Evaluations",
    "Float",
    "Formulas",
    "Int",
    "Interrupted",
    "Interval",
    "Migration",
    "Mutation",
    "Optimizer",
    "Outcome",
    "Permutation",
    "Population",
    "Problem",
    "Progress",
    "Result",
    "RunFailed",
    "Selection",
    "State",
    "Sweep",
    "Topology",
    "Trial",
    "baseline",
    "compare",
    "load",
    "maximize",
    "minimize",
    "resume",
    "run",
    "shutdown",
    "sweep",
    "sync",
    "tune",
]

# Imported on first use, so that `import islands` and `islands --help` are quick.
_EXPORTS = {
    "api.optimise": ["maximize", "minimize"],
    "spaces.variables": ["Choice", "Float", "Int"],
    "gallery.chromosomes.space": ["Chromosomes"],
    "gallery.genetic_programming.formulas": ["Formulas"],
    "spaces.permutations": ["Permutation"],
    "api.optimizer": ["Optimizer", "Trial"],
    "api.result": ["Result"],
    "api.resuming": ["resume"],
    "api.syncing": ["sync"],
    "api.runs": ["load", "run", "shutdown"],
    "api.sweep_result": ["Sweep"],
    "api.sweeps": ["baseline", "compare", "sweep"],
    "api.tuning": ["tune"],
    "config.grid": ["Interval"],
    "problems.outcome": ["Outcome"],
    "archipelago.progress": ["Progress"],
    "algorithms.algorithm": ["Algorithm"],
    "algorithms.state": ["State"],
    "archipelago.migration": ["Migration"],
    "archipelago.topology": ["Topology"],
    "core.evaluations": ["Evaluations"],
    "core.population": ["Population"],
    "operators.operator": ["Crossover", "Mutation", "Selection"],
    "problems.problem": ["Problem"],
    "spaces.box": ["Box"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}


def __getattr__(name: str) -> Any:
    if name == "testing":
        return importlib.import_module("islands.testing")
    if name not in _HOMES:
        raise AttributeError(f"module 'islands' has no attribute {name!r}")
    return getattr(importlib.import_module(f"islands.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
