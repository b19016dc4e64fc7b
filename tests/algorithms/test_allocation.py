import io

import numpy as np
import pytest
from helpers import QUICK, children_of, mlflow_client, quick, spec_of

import islands
from islands.archipelago.archipelago import Archipelago
from islands.storage import frames

pytestmark = pytest.mark.usefixtures("blank_store")
HOPELESS = {"mutation.rate": 0.5, "mutation.radius": 14}


def bbob(function, **config):
    return quick({"problem": "bbob", "problem.function": function} | config)


def test_the_budget_goes_to_the_island_that_pays_off():
    def busiest(function):
        return np.argmax([island.evaluations for island in bbob(function).islands])

    separable_ripples, plateaus = 4, 7
    assert (busiest(separable_ripples), busiest(plateaus)) == (2, 0)


def test_without_reallocation_the_islands_get_equal_shares():
    result = bbob(15, **{"algorithm.reallocate": False, "stop.evaluations": 2_000})
    assert [island.evaluations for island in result.islands] == [500] * 4


@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_the_records_count_every_evaluation_that_the_objective_saw(count):
    seen = []

    def objective(x):
        seen.append(float(np.abs(x - 1).sum() + np.sin(5 * x).sum()))
        return seen[-1]

    config = QUICK | {"islands": count}
    result = islands.minimize(objective, [(-5, 5)] * 5, evaluations=1_501, config=config)
    assert len(seen) == result.evaluations == result.history.run_evaluations.max() == 1_501
    assert result.best_value == min(seen) == result.improvements.value.iloc[-1]
    assert result.generations == (1_501 - 1) // (20 * count)
    assert not result.history.duplicated(["island", "generation"]).any()


@pytest.mark.parametrize("lag", [0, 2])
@pytest.mark.parametrize("algorithm", ["auto", "meta"])
def test_a_steered_run_goes_on_exactly_from_any_moment(algorithm, lag):
    config = {"problem": "rosenbrock", "algorithm": algorithm, "migration.lag": lag}
    spec = spec_of(config | {"population": 10, "stop.generations": 60})
    unbroken, state, finished = Archipelago.in_one_process(spec), None, False
    unbroken.advance()
    while not finished:
        broken = Archipelago.in_one_process(spec, state)
        progress = broken.advance(1e-4, with_state=True)
        state, finished = frames.read(io.BytesIO(frames.encode(progress.state))), progress.finished
    assert broken.close().fingerprint == unbroken.close().fingerprint


def test_actors_do_not_change_a_steered_run():
    config = {"problem": "ackley", "algorithm": "auto", "migration.lag": 1, "stop.generations": 40}
    on_actors = islands.run(config | {"tracking": "none", "runtime.actors": 2})
    assert on_actors.fingerprint == quick(config).fingerprint


def test_an_extended_run_keeps_its_first_horizon():
    config = {"problem": "rastrigin", "algorithm": "lshade", "islands": 1, "runtime": "local"}
    first = islands.run(config | {"stop.evaluations": 2_000})
    longer = islands.resume(first.id, {"stop.evaluations": 3_000})
    assert longer.evaluations == 3_000 and longer.history[: len(first.history)].equals(
        first.history
    )


def test_meta_evolution_solves_the_sentence_from_settings_that_never_do():
    assert quick(HOPELESS).stop_reason == "generations"
    runs = [quick(HOPELESS, algorithm="meta", seed=seed) for seed in range(10)]
    assert sum(run.stop_reason == "target" for run in runs) >= 9


def test_tuned_settings_are_curves_in_mlflow():
    result = islands.run(HOPELESS | {"algorithm": "meta", "runtime": "local"})
    client, readings = mlflow_client(), islands.load(result.id).adaptation
    for run in children_of(client, result.id):
        own = readings[readings.island == int(run.data.params["island"])]
        for name, expected in own.groupby("name"):
            points = sorted(client.get_metric_history(run.info.run_id, name), key=lambda p: p.step)
            assert [point.value for point in points] == expected.value.tolist()
            assert points[0].value == HOPELESS[name] > points[-1].value


def test_on_a_mixed_space_auto_beats_random_search():
    def loss(rate, depth, kind, x):
        return (np.log10(rate) + 3) ** 2 + (depth - 7) ** 2 / 9 + "cadb".index(kind) + abs(x - 1)

    space = {"rate": islands.Float(1e-6, 1, log=True), "depth": islands.Int(1, 30)}
    space |= {"kind": islands.Choice(list("abcd")), "x": islands.Float(-5, 5)}

    def bests(algorithm):
        options = {"evaluations": 500, "config": QUICK | {"algorithm": algorithm}}
        return [islands.minimize(loss, space, seed=seed, **options).best_value for seed in range(5)]

    assert max(bests("auto")) < min(bests("random"))
