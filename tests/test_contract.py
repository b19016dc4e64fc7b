"""What every algorithm, operator and problem in conf/ must do. A new YAML file joins by itself."""

import functools
import random

import numpy as np
import pytest
from helpers import REPOSITORY, spec_of
from hydra.utils import get_class
from hypothesis import given, settings
from hypothesis import strategies as st

from islands.analysis.figures import render
from islands.archipelago.archipelago import Archipelago
from islands.config.catalogue import OPERATOR_GROUPS, Catalogue
from islands.core.streams import spawn
from islands.gallery.genetic_programming.formulas import Formulas
from islands.problems.problem import Milestone, Occasion
from islands.problems.trees import TABLE
from islands.spaces.box import Box
from islands.spaces.variables import Choice, Int
from islands.testing import check_algorithm, check_resumes, check_values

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
    "symbolic": {"problem.data": TABLE, "problem.response": "Volume"},
    "letters": {"problem.data": REPOSITORY / "docs/images/line.png", "problem.count": 9},
    "environment": {"problem.targets": ["abcabcaabbccabcabcaabbcc"], "genome.chromosomes": 3},
    "breeding": {"problem.clicks": [1, 0, 5] * 9},
    "density": {"problem.starts": 20},
    "fit": {"problem.data": TABLE, "problem.model": "Volume ~ a * Girth^b + c"},
}
"""What the problems that have no defaults are given."""
SMALL = {"islands": 2, "population": 12, "migration.every": 3, "stop.generations": 12}
ONE_OF_EACH_SPACE = ["sphere", "sentence", "onemax", "function", "fit", "tsp", "zdt1"]
ONE_OF_EACH_SPACE += ["environment", "automaton", "ant", "lsystem"]


def problem_config(name):
    return {"problem": name} | NEEDS.get(name, {})


def fitting_configs():
    problems = {name: spec_of(problem_config(name)).problem for name in ONE_OF_EACH_SPACE}
    for group in ("algorithm", *OPERATOR_GROUPS):
        for option in CATALOGUE.options(group):
            part = get_class(CATALOGUE.compose({group: option})[group]["_target_"])
            fits = [name for name, problem in problems.items() if suits(part, problem)]
            assert fits, f"{group}={option} fits no space that this suite tries"
            for name in ["sphere", "zdt1"] if group == "selection" else fits:  # it sees only scores
                config = SMALL | problem_config(name) | {group: option, "stop.target": None}
                yield pytest.param(config, id=f"{group}={option}-{name}")


def suits(part, problem):
    takes = "several_objectives" if problem.objectives > 1 else "one_objective"
    return isinstance(problem.space, part.spaces) and getattr(part, takes, True)


CONFIGS = list(fitting_configs())


@pytest.fixture(scope="module", params=CONFIGS)
def config(request):
    """Each part on each space that it works on. One's tests run together, to compose it once."""
    return request.param


each_problem = pytest.mark.parametrize("name", CATALOGUE.options("problem"))


def watched(config, objective=None):
    """A spec whose evaluations are collected, and perhaps replaced."""
    spec, seen = spec_of(config), []
    objective = objective or spec.problem.evaluate

    def evaluate(genomes):
        seen.append(genomes.copy())
        values = objective(genomes)
        wanted = spec.problem.value_shape(len(genomes))
        return values if values.shape == wanted else np.column_stack([values, values])

    spec.problem.evaluate = evaluate
    return spec, seen


def ending_of(spec, state=None):
    archipelago = Archipelago.in_one_process(spec, state)
    archipelago.advance()
    return archipelago.close()


def test_repeats_on_a_flat_objective_and_leaves_global_generators_alone(config):
    before = random.getstate(), np.random.get_state()[1].tolist()

    def fingerprint(seed):
        return ending_of(watched(config | {"seed": seed}, lambda g: np.ones(len(g)))[0]).fingerprint

    assert fingerprint(1) == fingerprint(1) != fingerprint(2)
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


@settings(max_examples=8)
@given(seed=st.integers(0, 2**63 - 1), budget=st.integers(1, 400))
def test_evaluates_exactly_its_budget_and_only_genomes_of_the_space(config, seed, budget):
    config = config | {"seed": seed, "stop.generations": None, "stop.evaluations": budget}
    spec, seen = watched(config)
    ending_of(spec)
    genomes, space = np.concatenate(seen), spec.problem.space
    assert len(genomes) == budget
    assert genomes.dtype == space.sample(1, spawn(0)).dtype
    assert np.all((space.low <= genomes) & (genomes <= space.high))
    for genome in genomes[-5:] if not isinstance(space, Box) else ():
        assert space.decode(space.encode(space.decode(genome))) == space.decode(genome)


def test_goes_on_exactly_from_plain_state_in_the_middle_of_a_generation(config):
    check_resumes(spec_of(config), cuts=2)


def test_a_failed_evaluation_is_never_the_best_and_never_migrates(config):
    def half_fail(genomes):
        sums = genomes @ np.arange(1.0, 1 + genomes.shape[1]) // 1e-3
        return np.where(np.sin(sums * 7) > 0, np.nan, sums)

    exchange = {"topology": "ring", "migration": "random", "migration.size": 12}
    exchange |= {"migration.replace": "worst"} if config["problem"] == "zdt1" else {}
    spec, seen = watched(config | exchange, half_fail)
    archipelago = Archipelago.in_one_process(spec)
    migrations = archipelago.advance().records["migrations"]
    ending, values = archipelago.close(), half_fail(np.concatenate(seen))
    assert sum(sum(status.failures) for status in ending.statuses) == np.isnan(values).sum()
    if spec.problem.objectives > 1:
        assert set(ending.archive.members[1][:, 2]) <= set(values)
        return
    assert ending.milestones[-1].value == (np.nanmax if spec.problem.maximize else np.nanmin)(
        values
    )
    assert set(migrations["value"]) <= set(values)


def test_does_better_than_its_first_population(config):
    config = config | ({"problem.reference": [1.1, 9]} if config["problem"] == "zdt1" else {})
    spec = spec_of(config | {"stop.generations": 60})
    history = Archipelago.in_one_process(spec).advance().records["history"]
    values = spec.sign * history["best_value"]
    assert values.min() < values[history["generation"] == 0].min()


@pytest.mark.parametrize("option", CATALOGUE.options("algorithm"))
def test_passes_the_check_that_outside_authors_use(option):
    config = next(case.values[0] for case in CONFIGS if case.id.startswith(f"algorithm={option}-"))
    spec = spec_of(config)
    check_algorithm(spec.islands[0].algorithm, spec.problem.space)


ROUGH = {"fit", "automaton", "largest_formula"}
"""Here a good general search can lose to chance, so only the parts made for them must win."""
LARGEST_FORMULA = {
    "problem": "function",
    "problem.target": lambda formula: -formula(1.5),
    "problem.space": Formulas(["x"], ["add", "sub", "mul", "sin"], 30),
    "population": 50,
}
"""It stands in for the ant, on whose trail genetic programming does little better than chance."""


def best_value(config, seed):
    config = config | ({"problem.reference": [1.1, 9]} if config["problem"] == "zdt1" else {})
    spec = spec_of(config | {"seed": seed, "stop.generations": None, "stop.evaluations": 4800})
    return spec.sign * ending_of(spec).milestones[-1].value


@functools.cache
def best_by_chance(name):
    config = SMALL | (LARGEST_FORMULA if name == "largest_formula" else problem_config(name))
    config |= {"algorithm": "random", "stop.target": None}
    return min(best_value(config, seed) for seed in range(10, 30))


def quality_cases():
    by_part = {}
    for case in CONFIGS:
        (part, _, name), config = case.id.rpartition("-"), case.values[0]
        if name == "ant":
            name, config = "largest_formula", config | LARGEST_FORMULA
        by_part.setdefault(part, []).append(pytest.param(name, config, id=f"{part}-{name}"))
    for cases in by_part.values():
        yield from [case for case in cases if case.values[0] not in ROUGH] or cases


@pytest.mark.parametrize(("name", "settings"), list(quality_cases()))
def test_usually_beats_the_best_of_20_random_searches_which_random_search_does_not(name, settings):
    usual = np.median([best_value(settings, seed) for seed in range(3)])
    assert (usual < best_by_chance(name)) == (settings.get("algorithm") != "random")


@each_problem
def test_a_problem_runs_with_its_own_search_and_goes_on_exactly(name):
    if name == "program":
        pytest.skip("its evaluations are processes; tests/problems/test_program.py resumes it")
    config = problem_config(name) | {"islands": 2, "population": 12, "migration.every": 2}
    config |= {"stop.target": None, "stop.seconds": None}
    check_resumes(spec_of(config | {"stop.evaluations": 200}), cuts=1)


@each_problem
def test_a_genome_has_one_value_whatever_its_batch(name):
    problem = spec_of(problem_config(name)).problem
    check_values(problem)
    genomes = problem.space.sample(13, spawn(0))
    untouched = genomes.copy()
    problem.assess(genomes)
    assert np.array_equal(genomes, untouched)


@each_problem
def test_a_solution_decodes_encodes_and_draws(name):
    problem = spec_of(problem_config(name)).problem
    space = problem.space
    genome, problem = space.sample(1, spawn(0))[0], problem.on(Occasion(generation=1))
    again = space.encode(space.decode(genome))
    assert problem.score(again[None]).scores == pytest.approx(problem.score(genome[None]).scores)
    pictures = render(lambda new_figure: problem.draw(new_figure, [Milestone(0, genome, 1.0)]))
    assert all(content.startswith((b"\x89PNG", b"GIF")) for content in pictures.values())
