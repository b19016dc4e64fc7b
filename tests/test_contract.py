"""What every algorithm, operator and problem in conf/ must do. A new YAML file joins by itself."""

import io
import random

import numpy as np
import pytest
from helpers import REPOSITORY, model_of, quick
from hypothesis import given
from hypothesis import strategies as st

from islands.analysis.figures import render
from islands.archipelago.archipelago import Archipelago
from islands.config.catalogue import OPERATOR_GROUPS, Catalogue
from islands.core.streams import spawn
from islands.errors import BadInput
from islands.problems.problem import Milestone
from islands.problems.trees import TABLE
from islands.spaces.variables import Choice, Int
from islands.storage import frames

CATALOGUE = Catalogue()
MIXED = {"a": {"low": 0.01, "high": 9, "log": True}, "b": Int(1, 5), "c": Choice(["1", "2"])}
NEEDS = {
    "function": {
        "problem.target": lambda a, b, c: a * b + c.astype(float),
        "problem.space": MIXED,
        "problem.vectorized": True,
    },
    "program": {
        "problem.command": "printf '%s\\n' {c} {b} {a}",
        "problem.space": MIXED,
        "stop.seconds": 1,
    },
    "tsp": {"problem.data": REPOSITORY / "tests" / "data" / "scatter.tsp"},
    "fit": {"problem.data": TABLE, "problem.model": "Volume ~ a * Girth^b + c"},
}
"""What the problems that have no defaults are given."""
SMALL = {"islands": 2, "population": 12, "migration.every": 3, "stop.generations": 12}
ONE_OF_EACH_SPACE = ["sphere", "sentence", "onemax", "function", "fit", "tsp", "zdt1"]


def problem_config(name):
    return {"problem": name} | NEEDS.get(name, {})


def fitting_configs():
    for group in ("algorithm", *OPERATOR_GROUPS):
        for option in CATALOGUE.options(group):
            fits = 0
            for problem in ONE_OF_EACH_SPACE:
                config = SMALL | problem_config(problem) | {group: option, "stop.target": None}
                try:
                    model_of(config)
                except BadInput as error:
                    assert "works on" in str(error)
                    continue
                fits += 1
                yield pytest.param(config, id=f"{group}={option}-{problem}")
            assert fits, f"{group}={option} fits no space that this suite tries"


each_part = pytest.mark.parametrize("config", list(fitting_configs()))
each_problem = pytest.mark.parametrize("name", CATALOGUE.options("problem"))


def watched(config, objective=None):
    """A model whose evaluations are collected, and perhaps replaced."""
    model, seen = model_of(config), []
    objective = objective or model.problem.evaluate

    def evaluate(genomes):
        seen.append(genomes.copy())
        return objective(genomes)

    model.problem.evaluate = evaluate
    return model, seen


def ending_of(model, state=None):
    archipelago = Archipelago.in_one_process(model, state)
    archipelago.advance()
    return archipelago.close()


@each_part
def test_repeats_on_a_flat_objective_and_leaves_global_generators_alone(config):
    before = random.getstate(), np.random.get_state()[1].tolist()

    def fingerprint(seed):
        return ending_of(watched(config | {"seed": seed}, lambda g: np.ones(len(g)))[0]).fingerprint

    assert fingerprint(1) == fingerprint(1) != fingerprint(2)
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


@each_part
@given(seed=st.integers(0, 2**63 - 1), budget=st.integers(1, 400))
def test_evaluates_exactly_its_budget_and_only_genomes_of_the_space(config, seed, budget):
    config = config | {"seed": seed, "stop.generations": None, "stop.evaluations": budget}
    model, seen = watched(config)
    ending_of(model)
    genomes, space = np.concatenate(seen), model.problem.space
    assert len(genomes) == budget
    assert genomes.dtype == space.sample(1, spawn(0)).dtype
    assert np.all((space.low <= genomes) & (genomes <= space.high))


@each_part
def test_goes_on_exactly_from_plain_state_in_the_middle_of_a_generation(config):
    model, shorter = model_of(config), model_of(config | {"stop.evaluations": 131})
    vars(shorter)["horizon"] = model.horizon
    cut = Archipelago.in_one_process(shorter).advance().state
    state = frames.read(io.BytesIO(frames.encode(cut)))
    assert ending_of(model, state).fingerprint == ending_of(model).fingerprint


@each_part
def test_a_failed_evaluation_is_never_the_best_and_never_migrates(config):
    def half_fail(genomes):
        sums = genomes.sum(axis=1).astype(float)
        return np.where(np.sin(sums * 7) > 0, np.nan, sums)

    model, seen = watched(
        config | {"topology": "ring", "migration": "random", "migration.size": 12}, half_fail
    )
    archipelago = Archipelago.in_one_process(model)
    migrations = archipelago.advance().records["migrations"]
    ending, values = archipelago.close(), half_fail(np.concatenate(seen))
    best = (np.nanmax if model.problem.maximize else np.nanmin)(values)
    assert ending.milestones[-1].value == best
    assert sum(sum(standing.failures) for standing in ending.standings) == np.isnan(values).sum()
    assert set(migrations["value"]) <= set(values)


@each_part
def test_does_better_than_its_first_population(config):
    history = quick(config | {"stop.generations": 60}).history
    first, last = history[history.generation == 0].best_value, history.best_value
    assert last.max() > first.max() if config["problem"] == "onemax" else last.min() < first.min()


@each_problem
def test_a_genome_has_one_value_whatever_its_batch(name):
    problem = model_of(problem_config(name)).problem
    genomes = problem.space.sample(13, spawn(0))
    untouched = genomes.copy()
    scores, _ = problem.assess(genomes)
    alone = np.concatenate([problem.assess(genomes[row : row + 1])[0] for row in range(13)])
    assert np.isfinite(scores).all(axis=1).mean() > 0.8
    assert np.array_equal(scores, alone) and np.array_equal(genomes, untouched)


@each_problem
def test_a_solution_decodes_encodes_and_draws(name):
    problem = model_of(problem_config(name)).problem
    space = problem.space
    genome = space.sample(1, spawn(0))[0]
    again = space.encode(space.decode(genome))
    assert problem.score(again[None]) == pytest.approx(problem.score(genome[None]))
    pictures = render(lambda new_figure: problem.draw(new_figure, [Milestone(0, genome, 1.0)]))
    assert all(content.startswith(b"\x89PNG") for content in pictures.values())
