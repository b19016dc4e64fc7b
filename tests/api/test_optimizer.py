import json
import random
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK, Started, mlflow_client, refusal, write

import islands

BOX = [(-2, 3)] * 3
NAMED = {"a": islands.Float(0.1, 9, log=True), "b": islands.Int(1, 5), "c": islands.Choice([1, 7])}
CASES = {
    "auto": (lambda x: x @ x if x[0] < 2.5 else np.nan, BOX, {"seed": 3}),
    "named": (
        lambda a, b, c: islands.Outcome(a * b + c, [3 - a - b]),
        NAMED,
        {"algorithm": "cmaes"},
    ),
    "order": (lambda x: x @ np.arange(7), islands.Permutation(7), {"maximize": True}),
    "front": (lambda x: (x @ x, x[0]), BOX, {"objectives": 2, "constraints": lambda x: x[1]}),
    "target": (lambda x: x @ x, BOX, {"target": 0.1, "initial": [([1, 1, 1], 3)]}),
    "scipy": (lambda x: x @ x, BOX, {"algorithm": "scipy"}),
    "lag": (sum, BOX, {"config": QUICK | {"migration.lag": 2, "islands": 3, "population": 7}}),
}


def call(function, point):
    return function(**point) if isinstance(point, dict) else function(point)


@pytest.mark.parametrize("order", ["forward", "reverse", "one at random"])
@pytest.mark.parametrize("case", CASES)
def test_a_loop_gives_the_result_of_minimize_in_any_order(case, order):
    function, space, options = CASES[case]
    options, rng = {"evaluations": 555, "config": QUICK} | options, random.Random(0)
    optimizer = islands.Optimizer(space, **options)
    while not optimizer.done:
        trials = optimizer.ask()[:: -1 if order == "reverse" else 1]
        for trial in [rng.choice(trials)] if order == "one at random" else trials:
            optimizer.tell(trial, call(function, trial.point))
    optimise = islands.maximize if options.pop("maximize", False) else islands.minimize
    told, whole = optimizer.result(), optimise(function, space, **options)
    assert (told.fingerprint, told.stop_reason) == (whole.fingerprint, whole.stop_reason)
    assert (
        told.points.drop(columns="seconds").to_csv()
        == whole.points.drop(columns="seconds").to_csv()
    )
    assert optimizer.ask() == []
    assert not list(Path().glob(".islands/*/"))


TELLING = """
import json, os, sys
import islands

count, ending = int(sys.argv[1]), sys.argv[2]
if os.path.exists("id"):
    optimizer = islands.Optimizer.resume(open("id").read())
else:
    optimizer = islands.Optimizer([(-2, 3)] * 3, evaluations=400, seed=4)
    open("id", "w").write(optimizer.id)
for _ in range(count):
    trial = optimizer.ask()[-1]
    optimizer.tell(trial.id, trial.point @ trial.point)
    print(json.dumps(trial.id), file=open("told", "a"), flush=True)
if ending == "killed":
    os.kill(os.getpid(), 9)
"""


def test_it_goes_on_in_other_processes_and_loses_no_result(blank_store, capfd):
    script = write("telling.py", TELLING)
    for count, ending in ((137, "killed"), (100, "exit")):
        with Started(script, str(count), ending, program=[sys.executable]) as command:
            assert command.process.wait(240) == (-9 if ending == "killed" else 0), command.output
        with Path(".islands", Path("id").read_text(), "told").open("ab") as log:
            log.write(b"ISLE, cut short")
    so_far = islands.load("last")
    assert len(so_far.points) == 237 and mlflow_client().get_run(so_far.id).info.status == "KILLED"
    assert "Optimizer.resume" in refusal(capfd, "resume", "last")
    optimizer, ids = islands.Optimizer.resume(so_far.id), Path("told").read_text().split()
    while not optimizer.done:
        for trial in optimizer.ask():
            optimizer.tell(trial, trial.point @ trial.point)
            ids.append(json.dumps(trial.id))
    result = optimizer.result()
    whole = islands.minimize(lambda x: x @ x, BOX, evaluations=400, seed=4, config=QUICK)
    assert result.fingerprint == whole.fingerprint and len(set(ids)) == len(ids) == 400
    assert mlflow_client().get_run(result.id).info.status == "FINISHED"
    assert islands.load(optimizer.id) == result == islands.Optimizer.resume().result()
    longer = islands.Optimizer.resume(result.id, {"stop.evaluations": 401})
    (trial,) = longer.ask()
    longer.tell(trial, -1)
    assert (longer.result().best_value, len(longer.result().points)) == (-1, 401)


def test_a_bad_result_is_refused_and_the_trial_still_waits():
    with islands.Optimizer(BOX, config=QUICK) as optimizer:
        first, second, *_ = optimizer.ask()
        for result, message in (("low", "not one number"), (None, "None"), ([1, 2], "objectives")):
            with pytest.raises(islands.BadInput, match=message):
                optimizer.tell(first, result)
        optimizer.tell(first, 5)
        optimizer.tell(np.int64(second.id), OSError("the oven broke"))
        for trial, message in ((first, "it was told"), (10**9, "never asked"), ("a", "its id")):
            with pytest.raises(islands.BadInput, match=message):
                optimizer.tell(trial, 1)
        so_far = optimizer.result()
    assert (so_far.finished, so_far.best, so_far.evaluations) == (False, first.point.tolist(), 2)
    assert "the oven broke" in so_far.first_failures[0]["message"]
    with pytest.raises(islands.BadInput, match="is closed"):
        optimizer.tell(optimizer.ask()[0], 1)


def test_the_latest_resume_owns_the_run():
    first = islands.Optimizer(BOX, config=QUICK)
    a, b, *_ = first.ask()
    first.tell(a, 1)
    second = islands.Optimizer.resume(first.id)
    with pytest.raises(islands.BadInput, match="resumed elsewhere"):
        first.tell(b, 0)
    second.tell(b, 2)
    assert sorted(second.result().points.value) == [1, 2]


def test_it_ends_when_the_callback_says_so_or_everything_raises():
    optimizer = islands.Optimizer(BOX, callback=lambda progress: True, config=QUICK)
    failing = islands.Optimizer(BOX, config=QUICK)
    for trial in optimizer.ask():
        optimizer.tell(trial, 1)
        failing.tell(trial.id, ValueError("no licence"))
    assert optimizer.done and optimizer.result().stop_reason == "callback" and failing.done
    with pytest.raises(islands.RunFailed, match="no licence"):
        failing.result()


def test_a_result_that_comes_after_the_time_limit_still_counts():
    optimizer = islands.Optimizer(BOX, seconds=3600, config=QUICK)
    first, second, *_ = optimizer.ask()
    optimizer.tell(first, 5)
    optimizer._run._clock_zero -= 3600
    assert optimizer.done and optimizer.ask() == []
    optimizer.tell(second, 4)
    result = optimizer.result()
    assert (result.stop_reason, result.points.value.tolist()) == ("seconds", [5, 4])


def test_what_it_refuses(blank_store):
    with pytest.raises(islands.BadInput, match="timeout is not used"):
        islands.Optimizer(BOX, timeout=3)
    islands.run({"runtime": "local"})
    with pytest.raises(islands.BadInput, match="not the run of an Optimizer"):
        islands.Optimizer.resume()
