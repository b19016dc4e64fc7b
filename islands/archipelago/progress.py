import functools
import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from islands.errors import BadInput

_OWN_METRICS = {"best_value", "generations", "evaluations", "failures", "retries", "violation"}
_OWN_METRICS |= {"generations_to_target", "evaluations_to_target", "seconds", "seconds_evolving"}


@dataclass
class Progress:
    """How far a run has come. A callback is given one after each epoch.

    Example:
        >>> def callback(progress):
        ...     progress.log(error=abs(progress.best_value - 3))
        ...     return progress.best_value < 3.01  # a true value stops the run
    """

    generation: int
    evaluations: int
    best_value: float
    feasible: bool
    _decode_best: Callable[[], Any] = field(repr=False)
    logged: dict[str, float] = field(default_factory=dict, repr=False)

    @functools.cached_property
    def best(self) -> Any:
        """The best solution so far, as `result.best` would show it."""
        return self._decode_best()

    def log(self, metrics: Mapping[str, float] | None = None, /, **named: float) -> None:
        """Record numbers of your own. They become curves in MLflow, and rows of `result.logged`."""
        for name, value in {**(metrics or {}), **named}.items():
            if name in _OWN_METRICS:
                raise BadInput(f"Every run has a metric {name}. Log yours under another name.")
            if not isinstance(value, numbers.Real):
                raise BadInput(f"The metric {name} must be a number, not {value!r:.80}.")
            self.logged[str(name)] = float(value)


Callback = Callable[[Progress], object]
