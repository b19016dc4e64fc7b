"""`islands.Optimizer`: ask and tell, for those who evaluate by hand or in their own scheduler."""

import atexit
import operator
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Never, Self, cast

import numpy as np

from islands.algorithms.algorithm import Method
from islands.api.by_hand import RunByHand
from islands.api.keywords import overrides_for
from islands.api.optimise import Objective
from islands.api.result import Result
from islands.api.resuming import claimed, given_again, resumed_config
from islands.api.runs import NoticesOnly
from islands.archipelago.migration import Migration
from islands.archipelago.progress import Callback
from islands.archipelago.topology import Topology
from islands.config.overrides import flatten
from islands.config.run_config import Composer, RunConfig
from islands.core.evaluations import Evaluations
from islands.core.ordering import Failure
from islands.errors import BadInput
from islands.problems.function import Function, by_hand
from islands.problems.problem import users_traceback
from islands.spaces.variables import Variables
from islands.storage.folder import Folder

if TYPE_CHECKING:
    import pandas as pd

_OF_EVALUATING = {"vectorized", "timeout", "problem.vectorized", "problem.batch"}
_OF_EVALUATING |= {f"evaluation.{name}" for name in ("timeout", "retries", "cpus", "gpus")}
_unclosed: dict[str, tuple[int, RunByHand]] = {}
"""By id: the process that opened each run, and the run."""


class Trial(NamedTuple):
    """A point that waits for its value."""

    id: int
    """The same in every process that resumes the run."""
    point: Any
    """What `minimize` would pass to the objective: an array, or a dict by name."""


class Optimizer:
    """A search whose points you evaluate yourself. It is tracked, and saved at every `tell`.

    It takes the keywords of `minimize`, and gives the same result as that would.

    Args:
        space: as for `minimize`.
        maximize: True to look for the greatest value; or a list, with one for each objective.

    Example:
        >>> optimizer = islands.Optimizer([(-5, 5)] * 2, evaluations=200, seed=1)
        >>> while not optimizer.done:
        ...     for trial in optimizer.ask():
        ...         optimizer.tell(trial, sum(trial.point**2))
        >>> optimizer.result().evaluations
        200
    """

    def __init__(
        self,
        space: Any,
        *,
        maximize: bool | list[bool] = False,
        evaluations: int | None = None,
        seconds: float | None = None,
        target: float | None = None,
        seed: int | None = None,
        args: Any = None,
        constraints: Objective | Sequence[Objective] | None = None,
        equalities: Objective | Sequence[Objective] | None = None,
        objectives: int | None = None,
        reference: Sequence[float] | None = None,
        initial: "Sequence[Any] | pd.DataFrame | str | Path | None" = None,
        algorithm: str | Method | None = None,
        topology: str | Topology | None = None,
        migration: str | Migration | None = None,
        callback: Callback | None = None,
        config: Mapping[str, Any] | None = None,
        config_dir: str | Path | None = None,
        **unknown: Never,
    ) -> None:
        keywords = {
            k: v for k, v in locals().items() if k not in ("self", "callback", "config_dir")
        }
        further = flatten(config or {})
        for name in (unknown.keys() | further) & _OF_EVALUATING:
            raise BadInput(f"{name} is not used by an Optimizer, which evaluates nothing itself.")
        runtime = {} if any(key.startswith("runtime") for key in further) else {"runtime": "local"}
        overrides = overrides_for(by_hand, **keywords) | runtime
        self._open(Composer(config_dir).compose(overrides), None, callback)

    @classmethod
    def resume(
        cls,
        id: str = "last",
        config: Mapping[str, Any] | None = None,
        *,
        constraints: Any = None,
        equalities: Any = None,
        args: Any = None,
        callback: Callback | None = None,
    ) -> Self:
        """Go on with an Optimizer of the working folder, in this process or another.

        Args:
            id: its `id`, the start of that, or "last".
            config: a larger `stop.*`, or objects that cannot be imported.
            constraints: the functions, if they cannot be imported.
            equalities: likewise.
            args: their further arguments, unless those were all numbers.
            callback: as for `minimize`.

        Returns:
            An Optimizer whose `ask` gives the trials that still wait, with the same ids. An
            earlier Optimizer of that run accepts no more results.
        """
        optimizer, code = cls.__new__(cls), given_again(None, constraints, equalities, args)
        with claimed(id, by_hand=True) as folder:
            resumed = resumed_config(folder, flatten(config or {}), code, NoticesOnly())
            optimizer._open(resumed, folder, callback)
        return optimizer

    @property
    def id(self) -> str:
        """What `Optimizer.resume`, `islands.load` and the commands take."""
        return self._run.folder.key

    @property
    def done(self) -> bool:
        """Whether the budget is used up, or another reason to stop is met."""
        return self._run.is_done

    def ask(self) -> list[Trial]:
        """All the trials that wait for a result, which may be evaluated side by side.

        A trial is listed until it is told. New ones come as the search gets what it waits for.
        """
        ids = [] if self.done else sorted(self._run.pending)
        if not ids:
            return []
        genomes, space = np.concatenate(list(map(self._run.genome_of, ids))), self._problem.space
        is_named = isinstance(space, Variables) and space.names
        points = cast(Variables, space).solutions(genomes) if is_named else space.rows(genomes)
        return list(map(Trial, ids, points))

    def tell(self, trial: Trial | int, result: Any) -> None:
        """Give a trial's result. The order in which trials are told does not change the search.

        Args:
            trial: the trial, or its id.
            result: a number, several, or an `Outcome`. If it failed, NaN or the exception.

        Raises:
            BadInput: if the trial is not waiting, or the result cannot be read. Then nothing
                has changed, and the trial can be told again.
        """
        try:
            id = operator.index(trial.id if isinstance(trial, Trial) else trial)
        except TypeError:
            raise BadInput(f"tell takes a trial or its id, not {trial!r:.80}.") from None
        genomes, problem = self._run.genome_of(id), self._problem
        if isinstance(result, BaseException):
            note, columns = users_traceback(result), problem.score_columns
            batch = Evaluations.failure(genomes, Failure.EXCEPTION, columns, note)
        else:
            batch = problem.from_calls(genomes, [result], {})
            if batch.notes:
                reason = batch.notes[0].strip().removeprefix("islands.errors.BadInput: ")
                raise BadInput(f"The result of trial {id} cannot be used. {reason}")
        self._run.tell(id, batch)

    def result(self) -> Result:
        """The result; or, until the Optimizer is `done`, the best so far, with `finished` false."""
        return self._run.result()

    def close(self) -> None:
        """Mark an unfinished run as interrupted, and wait for MLflow. Python's exit does so too."""
        self._run.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self, config: RunConfig, folder: Folder | None, callback: Callback | None) -> None:
        self._run = RunByHand(config, folder, callback)
        self._problem = cast(Function, config.spec.problem)
        for id in [id for id, (_, run) in _unclosed.items() if run.is_uploaded]:
            del _unclosed[id]
        _unclosed[self.id] = os.getpid(), self._run


@atexit.register
def _close_all() -> None:
    for process, run in _unclosed.values():
        if process == os.getpid():  # and not a fork of it
            run.close()
