import numpy as np
import pytest
from helpers import quick, spec_of

from islands.archipelago.archipelago import Archipelago

SPHERE = {"problem": "sphere", "population": 10}


@pytest.mark.parametrize("algorithm", ["de", "generational", "random"])
def test_without_migration_ten_epochs_of_ten_equal_one_of_a_hundred(algorithm):
    config = SPHERE | {"algorithm": algorithm, "topology": "none", "stop.generations": 100}
    short, long = (quick(config | {"migration.every": every}) for every in (10, 100))
    assert short.fingerprint == long.fingerprint and short.history.equals(long.history)


def test_an_override_for_one_island_changes_that_island_only():
    config = {"topology": "none", "stop.generations": 30}
    plain, changed = quick(config).history, quick(config | {"island.2.mutation.rate": 0.5}).history
    assert set(plain.island[(plain != changed).any(axis=1)]) == {2}


def test_islands_can_differ_in_algorithm_and_size():
    own = {"island.1.algorithm": "generational", "island.1.population": 30}
    result = quick(SPHERE | own | {"islands": 2, "stop.generations": 20})
    assert [island.evaluations for island in result.islands] == [210, 30 + 20 * 29]


def test_islands_and_seeds_have_distinct_streams():
    config = SPHERE | {"islands": 8, "stop.generations": 0}
    starts = [i.best_value for seed in range(8) for i in quick(config, seed=seed).islands]
    assert len(set(starts)) == 64


@pytest.mark.parametrize("lag", [0, 2])
def test_a_smaller_budget_gives_a_prefix_of_the_same_run(lag):
    config = SPHERE | {"migration.lag": lag, "island.1.population": 17}
    whole = quick(config | {"stop.evaluations": 5000}).improvements
    for budget in (1, 15, 47, 48, 1234):
        part = quick(config | {"stop.evaluations": budget})
        assert (part.evaluations, part.stop_reason) == (budget, "evaluations")
        assert part.improvements.equals(whole[whole.evaluations <= budget])


def test_the_count_to_target_is_the_place_of_the_evaluation_that_met_it():
    spec, values = spec_of(SPHERE | {"stop.target": 1.0}), []
    evaluate = spec.problem.evaluate
    spec.problem.evaluate = lambda genomes: (values.extend(evaluate(genomes)), evaluate(genomes))[1]
    archipelago = Archipelago.in_one_process(spec)
    archipelago.advance()
    place = int(np.argmax(np.array(values) <= 1.0))
    assert archipelago.close().reached == (place // 40, place + 1)


def test_a_target_is_in_the_users_sign():
    result = quick({"problem": "onemax", "stop.target": 80})
    assert result.stop_reason == "target" and 80 <= result.best_value < 100


def test_stagnation_stops_at_the_first_epoch_without_progress_for_that_long():
    result = quick({"stop.target": None, "stop.stagnation": 50})
    assert result.stop_reason == "stagnation"
    assert 50 <= result.generations - result.improvements.generation.max() < 60


def test_a_time_limit_holds_even_inside_an_epoch():
    result = quick(SPHERE | {"stop.seconds": 0.1, "migration.every": 10**9})
    assert result.stop_reason == "seconds" and len(result.history) > 4
    assert result.evaluations == result.history.run_evaluations.max()


@pytest.mark.parametrize("lag", [0, 2])
def test_slices_of_time_and_restoring_do_not_change_the_result(lag):
    config = {"migration.lag": lag, "topology": "random", "problem.text": "SHORT TEXT"}
    spec, state, finished = spec_of(config), None, False
    while not finished:
        archipelago = Archipelago.in_one_process(spec, state)
        *_, finished, state = archipelago.advance(1e-4, with_state=True)
    assert archipelago.close().fingerprint == quick(config).fingerprint
