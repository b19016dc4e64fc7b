import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.adapters.adapter import Adapter
from islands.adapters.library_thread import Evaluate, LibraryThread
from islands.adapters.objective import Objective, free_variables
from islands.core.streams import spawn
from islands.core.types import Name
from islands.errors import BadInput, did_you_mean
from islands.spaces.box import Box

GLOBAL_METHODS = ("differential_evolution", "dual_annealing", "direct")
LOCAL_METHODS = ("Nelder-Mead", "Powell", "L-BFGS-B", "TNC")
CONSTRAINED_LOCAL_METHODS = ("SLSQP", "COBYLA", "COBYQA", "trust-constr")
METHODS = {
    name.lower(): name for name in GLOBAL_METHODS + LOCAL_METHODS + CONSTRAINED_LOCAL_METHODS
}
MOST_TRIAL_REQUESTS = 30
MOST_TRIAL_POINTS = 1000


@dataclass(frozen=True)
class Scipy(Adapter):
    """A method of `scipy.optimize`, by its `name` in any letter case, with its own `options`."""

    name: Name = "differential_evolution"
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def method(self) -> str:
        """The name as scipy's manual writes it."""
        if self.name.lower() not in METHODS:
            hint = did_you_mean(self.name, METHODS.values())
            raise BadInput(f"algorithm=scipy has no algorithm.name={self.name}. {hint}")
        return METHODS[self.name.lower()]

    @property
    def takes_constraints(self) -> bool:
        return self.method in ("differential_evolution", *CONSTRAINED_LOCAL_METHODS)

    def check(self, space: Box, population: int) -> None:
        method = self.method
        with warnings.catch_warnings():  # importing scipy adds filters
            from islands.adapters.scipy.options import check_names

        check_names(method, self.options)
        if self.options and free_variables(space).any():
            try:
                self._try_out(space)
            except Exception as error:
                reason = " ".join(str(error).split())
                raise BadInput(
                    f"scipy's {method} does not accept algorithm.options={self.options}: {reason}"
                ) from error

    def search(self, objective: Objective, seed: int) -> None:
        from islands.adapters.scipy.methods import run

        run(self.method, objective, seed, self.options)

    def _try_out(self, space: Box) -> None:
        """Take the first steps on made-up values, since scipy checks an option as it uses it."""

        def run(evaluate: Evaluate) -> None:
            objective = Objective(
                space, space.sample(1, spawn(0))[0], np.zeros(2), (0, 0), evaluate
            )
            objective.run(lambda own: self.search(own, 1))

        thread, rng, points = LibraryThread(run), np.random.default_rng(0), 0
        for step in range(MOST_TRIAL_REQUESTS):
            if thread.request is None or (step > 1 and points > MOST_TRIAL_POINTS):
                break
            count = len(thread.request)
            thread.answer(np.column_stack([np.zeros(count), rng.normal(size=count)]))
            points += count
        thread.close()
