import numpy as np
from helpers import QUICK, quick, spec_of

import islands
from islands.archipelago.archipelago import Archipelago
from islands.problems.problem import Occasion

SWINGS = {"problem": "environment", "problem.targets": ["0" * 20, "1" * 20], "problem.period": 30}
SWINGS |= {"genome": "haploid", "stop.generations": 30}


def test_best_is_the_best_now():
    result = quick(SWINGS)
    best = result.improvements.set_index("generation").value
    assert best[29] == 20 and result.best_value == best[30] == result.best.count("1") < 10
    assert result.history.groupby("generation").best_value.max().equals(best)
    assert result.evaluations == 31 * 200


def test_no_score_outlives_its_generation_or_its_island():
    config = {"problem": "butterflies", "problem.by_island": True, "problem.period": 3}
    for algorithm in ("generational", "ep"):
        spec = spec_of(config | {"algorithm": algorithm, "stop.generations": 9})
        progress = Archipelago.in_one_process(spec).advance()
        assert progress.records["migrations"]["admitted"].all()
        for index, island in enumerate(progress.state["islands"]):
            genomes, scores = (island["state"][name] for name in ("genomes", "scores"))
            assert np.array_equal(
                spec.problem.on(Occasion(0, index, 9)).score(genomes).scores, scores
            )


def test_a_migrant_is_evaluated_where_it_arrives():
    config = SWINGS | {"island.0.initial": ["0" * 20], "migration.every": 1, "population": 4}
    best = quick(config | {"stop.generations": 2}).history.query("generation == 2").best_value
    assert (best == 20).tolist() == [True, True, False, False]


def test_a_pool_is_told_the_occasion():
    config = {"problem": "butterflies", "problem.period": 2, "stop.evaluations": 555}
    assert quick(config | {"evaluation.timeout": 60}).fingerprint == quick(config).fingerprint


def test_a_verdict_is_by_the_mean_over_the_run():
    sweep = islands.sweep(QUICK | SWINGS, {"algorithm": ["generational", "random"]}, seeds=6)
    leader = sweep.settings.iloc[0]
    assert leader.algorithm == "generational" and leader["by"] == "mean_value"
    assert 17 < leader["median"] < 20 and leader.median_best < 10
