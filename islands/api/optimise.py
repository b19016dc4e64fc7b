"""`islands.minimize` and `islands.maximize`."""

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from islands.api.result import Result
from islands.api.runs import run
from islands.config.overrides import flatten
from islands.errors import BadInput

Objective = Callable[..., Any]


def _optimise(
    maximize: bool,
    objective: Objective,
    space: Any,
    *,
    evaluations: int | None = None,
    seconds: float | None = None,
    target: float | None = None,
    seed: int | None = None,
    objectives: int | None = None,
    reference: Sequence[float] | None = None,
    vectorized: bool | None = None,
    constraints: Objective | Sequence[Objective] | None = None,
    initial: Sequence[Any] | None = None,
    timeout: float | None = None,
    config: Mapping[str, Any] | None = None,
    config_dir: str | Path | None = None,
) -> Result:
    """Search `space` for the objective's best value.

    `space` is a list of (low, high), and the call is objective(x); or it maps names to `Float`,
    `Int` and `Choice`, and they are passed by keyword; or it is a `Permutation`. With several
    `objectives`, see the result's `front`. A point is feasible where every value of `constraints`
    is <= 0. `initial` lists known good points. `config` takes any other key.
    """
    given = {
        "problem": "function",
        "problem.target": objective,
        "problem.space": space,
        "problem.maximize": maximize,
        "problem.objectives": objectives,
        "problem.reference": reference,
        "problem.vectorized": vectorized,
        "problem.constraints": constraints,
        "stop.evaluations": evaluations,
        "stop.seconds": seconds,
        "stop.target": target,
        "seed": seed,
        "initial": initial,
        "evaluation.timeout": timeout,
    }
    given = {key: value for key, value in given.items() if value is not None}
    further = flatten(config or {})
    for key in given.keys() & further.keys():
        raise BadInput(f"{key} is given twice: by an argument and in `config`.")
    return run(given | further, config_dir=config_dir)


minimize = functools.partial(_optimise, False)
maximize = functools.partial(_optimise, True)
minimize.__doc__ = maximize.__doc__ = _optimise.__doc__
