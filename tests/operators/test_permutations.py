import numpy as np
import pytest
from helpers import QUICK, cli_json, write

import islands
from islands.core.streams import spawn
from islands.operators.permutations import Cycle, Insertion, Inversion, Order, PartiallyMapped, Swap

SPACE = islands.Permutation(12)
FIRST, SECOND = PARENTS = SPACE.sample(2, spawn(4))


def children(crossover):
    made = crossover(1.0).cross(PARENTS, np.tile([0, 1], 200), SPACE, spawn(0))
    assert (np.sort(made) == np.arange(12)).all() and len(np.unique(made, axis=0)) > 2
    return made


def stretches():
    return [(start, stop) for stop in range(13) for start in range(stop)]


def test_order_crossover_keeps_a_stretch_and_the_other_order():
    def built(start, stop):
        kept = list(FIRST[start:stop])
        return tuple(np.roll(kept + [i for i in np.roll(SECOND, -stop) if i not in kept], start))

    assert set(map(tuple, children(Order))) <= {built(*ends) for ends in stretches()}


def test_partially_mapped_crossover_follows_the_mapping():
    def built(start, stop):
        mapping, child = dict(zip(SECOND[start:stop], FIRST[start:stop], strict=True)), []
        for place, item in enumerate(FIRST):
            while item in mapping and not start <= place < stop:
                item = mapping[item]
            child.append(SECOND[place] if start <= place < stop else item)
        return tuple(child)

    assert set(map(tuple, children(PartiallyMapped))) <= {built(*ends) for ends in stretches()}


def test_cycle_crossover_moves_no_item():
    made = children(Cycle)
    assert ((made == FIRST) | (made == SECOND)).all()


@pytest.mark.parametrize(
    ("kind", "shapes"),
    [
        (Swap, {(1, 0), (2, 1, 0), (3, 1, 2, 0)}),
        (Inversion, {(1, 0), (2, 1, 0), (3, 2, 1, 0)}),
        (Insertion, {(1, 0), (1, 2, 0), (2, 0, 1), (1, 2, 3, 0), (3, 0, 1, 2)}),
    ],
)
def test_a_move_stays_within_its_radius(kind, shapes):
    genomes = np.tile(np.arange(12, dtype=np.int32), (3000, 1))
    kind(0.002, 3).mutate(genomes, SPACE, spawn(1))
    moved = [(genome, np.flatnonzero(genome != np.arange(12))) for genome in genomes]
    found = [tuple(g[at[0] : at[-1] + 1] - at[0]) for g, at in moved if len(at)]
    assert shapes <= set(found) and np.mean([shape in shapes for shape in found]) > 0.95


def test_the_users_function_orders_its_jobs(capfd):
    write("jobs.py", "def waiting(order):\n    return (order + 1).cumsum().sum()")
    arguments = "problem=function", "problem.target=jobs.py:waiting", "runtime=local"
    found = cli_json(capfd, "run", *arguments, "tracking=none", "problem.space={permutation: 15}")
    assert found["best"] == list(range(15))
    result = islands.minimize(lambda p: (p[0], p[1]), SPACE, objectives=2, config=QUICK)
    assert result.front[["f1", "f2"]].to_numpy().tolist() == [[0, 1], [1, 0]]
