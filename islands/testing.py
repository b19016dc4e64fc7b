"""Checks for the authors of algorithms and problems. The built-in ones pass them too."""

import contextlib
import dataclasses
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from islands.algorithms.algorithm import Method
from islands.archipelago.archipelago import Archipelago, RunResult
from islands.archipelago.spec import RunSpec, Stop
from islands.config.run_config import Composer
from islands.core.streams import spawn
from islands.core.types import Floats, Genomes, Plain
from islands.errors import BadInput
from islands.problems.outcome import Outcome
from islands.problems.problem import Occasion, Problem
from islands.runtime.dry_run import try_own_classes
from islands.spaces.box import Box
from islands.spaces.described import space_from
from islands.spaces.permutations import Permutation
from islands.spaces.space import Space
from islands.spaces.strings import Bits
from islands.storage import frames

__all__ = ["check_algorithm", "check_problem"]
_GENERATIONS = 30


def check_algorithm(algorithm: Method, space: Any = None, population: int = 12) -> None:
    """Run an algorithm on small problems, and say what is wrong with it.

    It must ask only for points of the space, cope with failures, constraints, migrants and a flat
    objective, improve on its first points, repeat for a seed, and resume from any evaluation.

    Args:
        algorithm: the object to check.
        space: as for `minimize`. By default real numbers, unless its `spaces` exclude them.
        population: the `population` setting to run it with.

    Raises:
        AssertionError: with the first fault, and the situation in which it showed.

    Example:
        >>> from islands.testing import check_algorithm
        >>> check_algorithm(MyAlgorithm(step=0.1))
    """
    usual = (Box([-1, 0, 2, -30], [1, 0.1, 7, -10]), Permutation(9), Bits(30))
    if space is None:
        space = next((own for own in usual if isinstance(own, algorithm.spaces)), usual[0])
    space = space if isinstance(space, Space) else space_from(space)

    def spec_for(shape: Callable[[Floats], Any]) -> RunSpec:
        problem = _Distance(space, 1 if algorithm.one_objective else 2, shape)
        config = {"problem": problem, "algorithm": algorithm, "population": population}
        config |= {"islands": 2, "migration.every": 3, "stop.generations": _GENERATIONS}
        return Composer().compose(config).spec

    generators = random.getstate(), repr(np.random.get_state())
    with _situation("On a smooth objective"):
        try_own_classes(spec := spec_for(lambda distances: distances))
        ending = _run(spec)
        if ending.milestones[-1].value == ending.milestones[0].value:
            raise BadInput(f"it did not improve on its first points in {_GENERATIONS} generations.")
        if generators != (random.getstate(), repr(np.random.get_state())):
            raise BadInput("it drew from a global random generator. Draw from state.rng.")
    shapes: dict[str, Callable[[Floats], Any]] = {
        "On a smooth objective": lambda distances: distances,
        "On a flat objective": np.ones_like,
        "Where half of the evaluations fail": lambda d: np.where(np.sin(1e4 * d) > 0, np.nan, d),
        "With a constraint": lambda d: Outcome(d, constraints=np.sin(7 * d)),
    }
    for situation, shape in shapes.items():
        with _situation(situation):
            check_resumes(spec_for(shape))


def check_problem(problem: Problem) -> None:
    """Evaluate a few points of a problem, and say what is wrong with it.

    A point must have one value, whatever batch it is in, and the default search must resume.

    Raises:
        AssertionError: with the first fault.

    Example:
        >>> from islands.testing import check_problem
        >>> check_problem(MyProblem())
    """
    with _situation("On random points"):
        config = {"problem": problem, "islands": 2, "population": 12, "stop.evaluations": 200}
        spec = Composer().compose(config).spec
        check_values(problem, 1e-9)  # a product of matrices rounds by its number of rows
    with _situation("In a run"):
        check_resumes(spec, cuts=1)


def check_values(problem: Problem, tolerance: float = 0) -> None:
    """Raise `BadInput` unless each point has one value, and most have a finite one."""
    genomes = problem.space.sample(13, spawn(0))
    whole = problem.assess(genomes.copy())
    if whole.failed.mean() > 0.2:
        note = next(iter(whole.notes.values()), "The value was NaN or infinite.")
        raise BadInput(f"{whole.failed.sum()} of 13 evaluations failed:\n{note}")
    for row, scores in enumerate(whole.scores):
        alone = problem.on(Occasion(company=genomes, first=row)).assess(genomes[row][None])
        if not np.allclose(alone.scores[0], scores, rtol=tolerance, atol=0):
            raise BadInput(
                f"the point {problem.space.decode(genomes[row])!s:.200} gives one value in a batch "
                "and another alone. If values may change, set `changes = True`."
            )


def check_resumes(spec: RunSpec, cuts: int = 3) -> None:
    """Raise `BadInput` unless the run ends the same when it goes on from checkpoints."""
    whole = _run(spec)
    total = sum(status.evaluations for status in whole.statuses)
    for cut in np.linspace(0, total, cuts + 2, dtype=int)[1:-1].tolist():
        shorter = dataclasses.replace(spec, stop=Stop(evaluations=cut + 1))
        vars(shorter)["horizon"] = spec.horizon
        state = Archipelago.in_one_process(shorter).advance().state or {}
        resumed = _run(spec, frames.decode(frames.encode(state)))
        if (resumed.fingerprint, resumed.archive.best) != (whole.fingerprint, whole.archive.best):
            raise BadInput(
                f"a run that was resumed after {cut + 1} evaluations ended differently. Something "
                "that changes is not in state.memory, or two entries there share an array."
            )


def _run(spec: RunSpec, state: Plain | None = None) -> RunResult:
    archipelago = Archipelago.in_one_process(spec, state)
    archipelago.advance()
    return archipelago.close()


@contextlib.contextmanager
def _situation(words: str) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise AssertionError(f"{words}: {error}") from None
    except Exception as error:
        raise AssertionError(f"{words}: it raised {error!r}.") from error


class _Distance(Problem):
    """The distance from a genome, or from each of two, passed through `shape`."""

    is_user_code = True

    def __init__(self, space: Space, count: int, shape: Callable[[Floats], Any]) -> None:
        self.space, self.objectives, self._shape = space, count, shape
        self._targets = space.sample(count, spawn(1)).astype(float)

    def evaluate(self, genomes: Genomes) -> Any:
        distances = np.sqrt(((genomes[:, None] - self._targets) ** 2).sum(axis=2))
        return self._shape(distances[:, 0] if self.objectives == 1 else distances)
