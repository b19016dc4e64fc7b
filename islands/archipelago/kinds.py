"""What "best" means depends on the problem: the best so far, a front, or the best now."""

from islands.archipelago.changing import ChangingIsland, CurrentLedger
from islands.archipelago.fronts import FrontIsland, FrontLedger
from islands.archipelago.island import Island
from islands.archipelago.run_history import RunHistory
from islands.problems.problem import Problem


def kinds_for(problem: Problem) -> tuple[type[Island], type[RunHistory]]:
    if problem.objectives > 1:
        return FrontIsland, FrontLedger
    return (ChangingIsland, CurrentLedger) if problem.changes else (Island, RunHistory)
