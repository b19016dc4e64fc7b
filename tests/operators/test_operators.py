import itertools

import numpy as np
import pytest
from helpers import state_of

from islands.algorithms.de import DifferentialEvolution
from islands.algorithms.generational import Generational
from islands.core.evaluations import Evaluations
from islands.core.ordering import to_scores
from islands.core.streams import spawn
from islands.operators import crossover, mutation, selection
from islands.spaces.box import Box
from islands.spaces.strings import Bits, Strings

MANY = 40_000


def shares(values, length):
    return np.bincount(values, minlength=length) / len(values)


@pytest.mark.parametrize(
    ("operator", "expected"),
    [
        (selection.Truncation(2), [0, 0.5, 0, 0.5]),
        (selection.Tournament(2), [3 / 16, 7 / 16, 1 / 16, 5 / 16]),
        (selection.Rank(2.0), [1 / 6, 3 / 6, 0, 2 / 6]),
        (selection.Roulette(), [1 / 10, 5 / 10, 0, 4 / 10]),
    ],
)
def test_selection_probabilities(operator, expected):
    scores = to_scores(np.array([4.0, 0, 5, 1]), 1.0)
    assert shares(operator.select(scores, MANY, spawn(0)), 4) == pytest.approx(expected, abs=0.01)


def children_of(operator, space, low=0, high=1):
    parents = np.array(
        [[low] * space.length, [high] * space.length], space.sample(1, spawn(0)).dtype
    )
    return operator.cross(parents, np.tile([0, 1], MANY), space, spawn(0))


@pytest.mark.parametrize("points", [1, 2, 5])
def test_n_point_cuts_that_many_times_and_anywhere(points):
    cuts = np.diff(children_of(crossover.NPoint(1.0, points), Bits(6)).astype(int)) != 0
    assert (cuts.sum(axis=1) == points).all()
    assert cuts.mean(axis=0) == pytest.approx([points / 5] * 5, abs=0.01)


def test_uniform_crossover_swaps_at_its_rates():
    assert children_of(crossover.Uniform(0.5, 0.3), Bits(9)).mean() == pytest.approx(0.15, abs=0.01)


def test_sbx_has_debs_distribution_of_spread():
    genes = children_of(crossover.SimulatedBinary(1.0, 2.0), Box([-99], [99]), -1, 1)
    crossed = genes[genes != -1]
    assert len(crossed) / MANY == pytest.approx(0.5, abs=0.01)
    assert (crossed > 0).mean() == pytest.approx(0.5, abs=0.02)
    assert (abs(crossed) < 0.8).mean() == pytest.approx(0.5 * 0.8**3, abs=0.01)


def test_step_is_uniform_with_zero_included_and_clamps():
    genomes = np.full((MANY, 1), 1, np.uint8)
    mutation.Step(1.0, 2).mutate(genomes, Strings("abcde", 1), spawn(0))
    assert shares(genomes[:, 0], 5) == pytest.approx([0.4, 0.2, 0.2, 0.2, 0], abs=0.01)


def test_the_default_rate_is_one_gene_of_a_genome():
    genomes = np.zeros((MANY, 20), np.uint8)
    mutation.BitFlip(None).mutate(genomes, Bits(20), spawn(0))
    assert genomes.sum(axis=1).mean() == pytest.approx(1, abs=0.02)


def test_exact_gaussian_changes_an_exact_count_of_each_variable():
    genomes = np.zeros((1000, 2))
    space = Box([-99, -99], [99, 99])
    mutation.Gaussian(0.6, 3.0, exact=True).mutate(genomes, space, spawn(0))
    changed = genomes != 0
    assert changed.sum(axis=0).tolist() == [600, 600]
    assert not np.array_equal(changed[:, 0], changed[:, 1])
    assert genomes[changed].std() == pytest.approx(3, rel=0.05)


def test_polynomial_mutation_has_debs_mean_move():
    genomes = np.zeros((MANY, 1))
    mutation.Polynomial(1.0, 20.0).mutate(genomes, Box([-0.5], [0.5]), spawn(0))
    assert abs(genomes).mean() == pytest.approx(1 / 22, rel=0.02)
    assert genomes.mean() == pytest.approx(0, abs=0.002)


def test_the_parent_wins_a_tie():
    algorithm = Generational(selection.Truncation(1), crossover.Clone(), mutation.Step(1.0, 1), 1)
    state = state_of(np.array([[5], [7]], np.uint8), to_scores(np.array([9.0, 3]), 1.0))
    for _ in range(2):
        algorithm.tell(state, Evaluations(np.array([[8]], np.uint8), np.array([[0, 3.0]])))
    assert state.genomes.tolist() == [[7], [8]]


@pytest.mark.parametrize(("rate", "changed"), [(0.0, 1), (0.9, 1 + 0.9 * 9), (1.0, 10)])
def test_de_is_rand_1_bin(rate, changed):
    levels = np.array([1.0, 10, 100, 1000])
    space = Box([-1e4] * 10, [1e4] * 10)
    state = state_of(np.repeat(levels[:, None], 10, axis=1), np.zeros((4, 2)), space)
    algorithm = DifferentialEvolution(0.5, rate)
    trials = np.array([algorithm.ask(state)[0] for _ in range(3000)])
    mutants = {a + 0.5 * (b - c) for a, b, c in itertools.permutations(levels[1:])}
    assert set(trials.ravel()) - {1.0} == mutants
    assert (trials != 1).sum(axis=1).mean() == pytest.approx(changed, abs=0.05)
