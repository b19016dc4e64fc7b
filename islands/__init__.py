"""A distributed experiment runner for evolutionary computation."""

import importlib
from typing import TYPE_CHECKING, Any

from islands.errors import BadInput as BadInput
from islands.errors import Interrupted as Interrupted
from islands.errors import RunFailed as RunFailed

if TYPE_CHECKING:
    from islands.algorithms.algorithm import Algorithm as Algorithm
    from islands.algorithms.state import State as State
    from islands.api.optimise import maximize as maximize
    from islands.api.optimise import minimize as minimize
    from islands.api.optimizer import Optimizer as Optimizer
    from islands.api.optimizer import Trial as Trial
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
    from islands.archipelago.migration import Migration as Migration
    from islands.archipelago.progress import Progress as Progress
    from islands.archipelago.topology import Topology as Topology
    from islands.config.grid import Interval as Interval
    from islands.core.evaluations import Evaluations as Evaluations
    from islands.core.population import Population as Population
    from islands.gallery.chromosomes.space import Chromosomes as Chromosomes
    from islands.gallery.genetic_programming.formulas import Formulas as Formulas
    from islands.operators.operator import Crossover as Crossover
    from islands.operators.operator import Mutation as Mutation
    from islands.operators.operator import Selection as Selection
    from islands.problems.outcome import Outcome as Outcome
    from islands.problems.problem import Problem as Problem
    from islands.spaces.box import Box as Box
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
__all__ = ["BadInput", "Interrupted", "RunFailed"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name == "testing":
        return importlib.import_module("islands.testing")
    if name not in _HOMES:
        raise AttributeError(f"module 'islands' has no attribute {name!r}")
    return getattr(importlib.import_module(f"islands.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
