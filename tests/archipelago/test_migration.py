import numpy as np
import pytest
from helpers import quick

from islands.archipelago.migration import Migration
from islands.core.ordering import to_scores
from islands.core.population import Population
from islands.core.rng import Rng

TEXT = "EVOLUTION OF STRUCTURE, STEP BY STEP"
PLANTED = {"island.0.initial": [TEXT], "stop.target": None, "migration.every": 2}


def holders(result):
    return {index for index, island in enumerate(result.islands) if island.best == TEXT}


@pytest.mark.parametrize(
    ("config", "neighbours"),
    [
        ({"topology": "none"}, set()),
        ({"topology": "ring"}, {1}),
        ({"topology": "torus"}, {1, 2, 3, 6}),
        ({"topology": "star"}, set(range(1, 9))),
        ({"topology": "full"}, set(range(1, 9))),
        ({"topology": "custom", "topology.edges": [[0, 5], [5, 2], [3, 0]]}, {5}),
        ({"migration.size": 0}, set()),
    ],
)
def test_a_planted_elite_reaches_exactly_its_neighbours(config, neighbours):
    result = quick(PLANTED | config | {"islands": 9, "stop.generations": 4})
    assert holders(result) == {0} | neighbours
    log = result.migrations.query("value == 0")
    assert set(log.destination) == neighbours
    assert (log.source == 0).all() and (log.generation == 2).all() and log.admitted.all()


@pytest.mark.parametrize("lag", [0, 1, 3])
def test_lag_delays_migrants_by_that_many_epochs(lag):
    result = quick(PLANTED | {"migration.lag": lag, "stop.generations": 12})
    assert result.migrations.query("value == 0").generation.min() == 2 * (1 + lag)


@pytest.mark.parametrize("count", [1, 2, 3, 7])
@pytest.mark.parametrize("topology", ["ring", "torus", "star", "full", "random", "none"])
def test_every_topology_suits_any_number_of_islands(topology, count):
    result = quick(PLANTED | {"topology": topology, "islands": count, "stop.generations": 60})
    assert len(holders(result)) == (1 if topology == "none" else count)
    assert not (result.migrations.source == result.migrations.destination).any()


def test_the_random_topology_changes():
    log = quick({"topology": "random", "topology.degree": 2, "islands": 6}).migrations
    assert (log.groupby(["generation", "source"]).destination.nunique() == 2).all()
    assert log.query("source == 0").destination.nunique() == 5


def population_of(*values):
    values = np.array(values, dtype=float)
    return Population(values[:, None].copy(), to_scores(values, 1.0))


def after_arrival(replace, residents, arrivals, seed=0):
    policy = Migration(1, len(arrivals), 0, "best", replace)
    places = policy.places(population_of(*residents), population_of(*arrivals), Rng(seed))
    taken = dict(zip(places.tolist(), arrivals, strict=True))
    return [taken.get(row, resident) for row, resident in enumerate(residents)]


def test_who_is_replaced():
    assert after_arrival("worst", [5, 1, 7], [9, 2]) == [9, 1, 2]
    assert after_arrival("worse", [5, 1, 7], [9, 2]) == [5, 1, 2]
    assert after_arrival("worst", [5, 1], [9, 8]) == [8, 1]
    outcomes = {tuple(after_arrival("random", [5, 1, 7], [9], seed)) for seed in range(30)}
    assert outcomes == {(9, 1, 7), (5, 1, 9)}


@pytest.mark.parametrize(("leave", "leavers"), [("best", {1}), ("random", {1, 5, 7})])
def test_who_leaves(leave, leavers):
    policy, population = Migration(1, 1, 0, leave, "worst"), population_of(5, 1, np.nan, 7)
    left = {population[policy.emigrants(population, Rng(seed))].values[0] for seed in range(40)}
    assert left == leavers
