"""Evaluations and populations as the user's tables, with the genomes decoded."""

import math
from collections.abc import Sequence

import numpy as np

from islands.core.columns import as_array_if_numeric
from islands.core.evaluations import Evaluations
from islands.core.population import Population
from islands.core.types import Columns, Indices
from islands.problems.problem import Problem

MOST_POPULATION_GENES = 2_000_000
"""Beyond this, only each island's best genomes are kept in the table of populations."""
_RESERVED = {"value", "constraints", "equalities", "violation", "status", "seconds"}
_RESERVED |= {"island", "evaluation"}


def column_for(variable: str) -> str:
    """A variable cannot take the name of one of the table's own columns."""
    return f"{variable}_" if variable in _RESERVED else variable


def value_names(problem: Problem) -> list[str]:
    count = problem.objectives
    return ["value"] if count == 1 else [f"f{number + 1}" for number in range(count)]


def points_table(problem: Problem, batch: Evaluations, island: Indices, number: Indices) -> Columns:
    table, count = _decoded(problem, batch), len(batch)
    for name, values in batch.extras.items():
        while name in _RESERVED or name in table:
            name += "_"
        table[name] = as_array_if_numeric(values)
    table["constraints"] = np.empty((count, 0)) if batch.constraints is None else batch.constraints
    if batch.equalities is not None:
        table["equalities"] = batch.equalities
    if batch.constraints is not None or batch.equalities is not None:
        table["violation"] = np.where(batch.failed, math.nan, batch.violations)
    # A repeat that came from the cache took no time.
    seconds = np.zeros(count) if batch.seconds is None else np.nan_to_num(batch.seconds)
    status = batch.status.astype(np.int8)
    return table | {"status": status, "seconds": seconds, "island": island, "evaluation": number}


def populations_table(problem: Problem, populations: Sequence[Population]) -> Columns:
    most = max(MOST_POPULATION_GENES // (problem.space.length * len(populations)), 1)
    kept = [own.best(most) for own in populations]
    whole = Population(
        *map(np.concatenate, zip(*((p.genomes, p.scores) for p in kept), strict=True))
    )
    return _decoded(problem, whole) | {
        "violation": np.where(whole.failed, math.nan, whole.violations),
        "island": np.repeat(np.arange(len(kept)), list(map(len, kept))),
    }


def _decoded(problem: Problem, population: Population) -> Columns:
    variables = problem.space.table(population.genomes)
    values = population.values.reshape(len(population), -1) * problem.signs
    values[population.failed] = math.nan
    table = {column_for(name): column for name, column in variables.items()}
    return table | dict(zip(value_names(problem), values.T, strict=True))
