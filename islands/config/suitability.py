"""What a problem with several objectives, or with changing values, rules out."""

from islands.algorithms.algorithm import Method
from islands.archipelago.migration import Migration
from islands.archipelago.spec import Stop
from islands.archipelago.topology import Broadcast, Topology
from islands.errors import BadInput
from islands.problems.problem import Problem


def check_algorithm(
    problem: Problem, algorithm: Method, population: int, choices: dict[str, str]
) -> None:
    name, of = (f"{group}={choices[group]}" for group in ("algorithm", "problem"))
    if problem.objectives > 1 and not algorithm.several_objectives:
        raise BadInput(
            f"{name} works on one objective, but {of} has {problem.objectives}. "
            "Use algorithm=nsga2."
        )
    if problem.objectives == 1 and not algorithm.one_objective:
        raise BadInput(f"{name} works on several objectives, but {of} has one.")
    if problem.changes and problem.objectives > 1:
        raise BadInput(f"The values of {of} change, so it can have only one objective.")
    if problem.changes and algorithm.survivors(population) is None:
        raise BadInput(
            f"{name} works on values that stay as they are, but those of {of} change. "
            "Use algorithm=generational."
        )


def check_exchange(problem: Problem, topology: Topology, migration: Migration, stop: Stop) -> None:
    if problem.changes and migration.replace != "worst":
        raise BadInput(
            f"migration.replace={migration.replace} is not used where values change: "
            "migrants take the places of offspring."
        )
    if problem.objectives == 1:
        return
    if migration.replace != "worst":
        raise BadInput(
            f"migration.replace={migration.replace} is not used with several objectives: "
            "migrants compete by rank and crowding."
        )
    if migration.leave == "record" or isinstance(topology, Broadcast):
        raise BadInput(
            "migration.leave=record and topology=broadcast need a single best genome, which "
            "several objectives do not have."
        )
    if stop.target is not None and problem.reference is None:
        raise BadInput("stop.target is a hypervolume here, so it needs a problem.reference.")
