import collections
import os
import sys
import threading
import time
from pathlib import Path

import numba
import numpy as np
import pytest
from helpers import QUICK, Started, cli_json, wait_for, write

import islands

pytestmark = pytest.mark.usefixtures("blank_store")
SQUARE = [(-1, 1)] * 2
UNTRACKED = {"tracking": "none"}
TREACHEROUS = """
import ctypes, math, os, subprocess
LOG = os.path.abspath("calls")

def loss(x):
    kind = ("exception", "not_finite", "timeout", "crash")[int(x[1] > 0) + 2 * int(x[0] > 0)]
    if min(abs(x)) < 0.8:
        return float(x @ x)
    with open(LOG, "a") as log:
        print(kind, file=log)
    if kind == "timeout":
        subprocess.run(["sleep", "600"], start_new_session=True)
    if kind == "crash":
        ctypes.string_at(0)
    return math.nan if kind == "not_finite" else 1 / 0
"""


def test_each_kind_of_failure_costs_one_evaluation_and_leaves_no_process(capfd):
    write("sim.py", TREACHEROUS)
    problem = ["problem=function", "problem.target=sim.py:loss", "problem.space=[[-1,1],[-1,1]]"]
    limits = ["population=100", "stop.evaluations=6000", "evaluation.timeout=1"]
    with Started("run", *problem, *limits) as command:
        assert command.process.wait() == 0, command.output
        wait_for(lambda: not command.family(), seconds=5)
    result, calls = islands.load("last"), collections.Counter(Path("calls").read_text().split())
    assert result.failures_by_kind == calls and len(calls) == 4
    assert result.best_value < 1e-3 and result.evaluations == 6000
    assert f"{result.failures} evaluations failed" in command.output
    listed = {f["kind"]: f for f in cli_json(capfd, "show", "last", "--failures")}
    assert "ZeroDivisionError" in listed["exception"]["message"]
    assert 'sim.py", line' in listed["crash"]["message"] and listed["crash"]["point"][1] > 0.8


def test_a_cheap_objective_that_starts_to_crash_later_costs_only_those_evaluations():
    def late(crash):
        def objective(x):
            return crash() if x @ x == fatal else float(x @ x)

        return objective

    def search(objective, config):
        config = config | {"algorithm": "de"}
        return islands.minimize(objective, [(-1, 1)] * 5, evaluations=20_000, config=config)

    fatal = search(lambda x: x @ x, QUICK).best_value
    crashed, raised = search(late(os.abort), UNTRACKED), search(late(lambda: 1 / 0), QUICK)
    assert crashed.failures_by_kind["crash"] == raised.failures > 0
    assert crashed.history.equals(raised.history)


def test_an_objective_that_always_fails_stops_the_run_at_once_with_its_traceback():
    calls = []

    def broken(x):
        calls.append(x)
        return x["typo"]

    with pytest.raises(islands.RunFailed, match=r'(?s)in broken.*x\["typo"\].*IndexError'):
        islands.minimize(broken, SQUARE, config=QUICK | {"population": 5})
    assert len(calls) == 20


@pytest.mark.parametrize("returned", [None, [1, 2], "many"])
def test_a_return_value_that_is_not_a_number_is_named(returned):
    with pytest.raises(islands.RunFailed, match="not one number"):
        islands.minimize(lambda x: returned, SQUARE, config=QUICK)


def test_retries_are_counted_apart(tmp_path):
    def flaky(x):
        mark = tmp_path / f"tried{x[0]}"
        if not mark.exists():
            mark.touch()
            raise OSError("licence server")
        return x[0]

    config = QUICK | {"evaluation.retries": 1, "algorithm": "random"}
    result = islands.minimize(flaky, SQUARE, evaluations=90, config=config)
    assert (result.failures, result.retries, result.evaluations) == (0, 90, 90)


def test_a_costly_objective_uses_every_cpu_with_one_island_and_gives_the_same_result(tmp_path):
    def slow(x):
        (tmp_path / f"pid{os.getpid()}").touch()
        time.sleep(0.01 + 0.02 * abs(x[0]))
        return float(x @ x)

    options = {"space": SQUARE, "evaluations": 150}
    result = islands.minimize(
        slow, config=UNTRACKED | {"islands": 1, "runtime.actors": 3}, **options
    )
    local = islands.minimize(lambda x: float(x @ x), config=QUICK | {"islands": 1}, **options)
    assert len(list(tmp_path.glob("pid*"))) == 3 and result.fingerprint == local.fingerprint


def test_a_script_with_a_cached_function_and_a_local_module_whose_globals_it_sets():
    write(
        "helper.py", "SHIFT = 0\ndef shifted(x):\n    import lazy\n    return lazy.size(x - SHIFT)"
    )
    write("lazy.py", "def size(x):\n    return float(x @ x)")
    script = """
import functools, helper, islands
helper.SHIFT = 0.5
@functools.cache
def factorial(n):
    return n * factorial(n - 1) if n else 1
def objective(x):
    return factorial(3) * helper.shifted(x)
print("best", round(islands.minimize(objective, [(-1, 1)], config={"tracking": "none"}).best[0], 4))
"""
    with Started(write("script.py", script), program=[sys.executable]) as command:
        command.process.wait()
    assert "best 0.5\n" in command.output


def test_what_cannot_be_pickled_is_named_before_anything_starts():
    Path("mlflow.db").unlink()  # the blank store would hide a new one
    guard = threading.Lock()
    with pytest.raises(islands.BadInput, match=r"lock.*`guard`"):
        islands.minimize(lambda x: guard.locked(), SQUARE)
    assert not list(Path().iterdir())


def test_scalar_vectorised_and_compiled_objectives_give_the_same_run():
    def scalar(x):
        value = x[0] * x[0] + x[1]
        x[:] = 0  # what it does to its argument must not reach the population
        return value

    def vectorised(rows):
        return rows[:, 0] * rows[:, 0] + rows[:, 1]

    results = [
        islands.minimize(scalar, SQUARE, config=QUICK),
        islands.minimize(numba.njit(scalar), SQUARE, config=UNTRACKED),
        islands.minimize(vectorised, SQUARE, vectorized=True, config=QUICK | {"problem.batch": 7}),
    ]
    assert len({result.fingerprint for result in results}) == 1


def test_an_exception_in_a_vectorised_call_costs_only_its_points():
    def vectorised(rows):
        assert (rows[:, 0] < 0.9).all()
        return rows[:, 0]

    config = QUICK | {"algorithm": "random"}
    together = islands.minimize(vectorised, SQUARE, vectorized=True, config=config)
    apart = islands.minimize(lambda x: vectorised(x[None])[0], SQUARE, config=config)
    assert together.failures == apart.failures == pytest.approx(500, rel=0.2)


def test_a_mixed_space_is_respected_and_covered_evenly():
    seen = []
    space = {
        "lr": islands.Float(1e-4, 1, log=True),
        "n": {"low": 1, "high": 4, "integer": True},
        "kind": islands.Choice([None, (1, 2)]),
    }
    config = QUICK | {"algorithm": "random"}
    islands.minimize(lambda **point: seen.append(point) or 0, space, config=config)
    assert all(1e-4 <= point["lr"] <= 1 and type(point["n"]) is int for point in seen)
    assert np.mean([point["lr"] < 0.01 for point in seen]) == pytest.approx(0.5, abs=0.03)
    shares = collections.Counter((point["n"], point["kind"]) for point in seen)
    assert len(shares) == 8 and min(shares.values()) > 1100


def test_known_points_seed_the_populations():
    space, known = {"n": islands.Int(0, 10**9), "k": islands.Choice(["a", "b"])}, {"n": 7, "k": "b"}
    found = islands.maximize(lambda **p: p == known, space, initial=[known], config=QUICK)
    assert found.best == known and found.best_value == 1


@pytest.mark.parametrize("vectorized", [False, True])
def test_constraints(vectorized):
    def first(x):
        return x[..., 0]

    options = {"space": SQUARE, "vectorized": vectorized, "config": QUICK}
    result = islands.minimize(first, constraints=[lambda x: 0.25 - x, first], **options)
    assert not result.feasible and result.violation == pytest.approx(0.25)
    result = islands.minimize(first, constraints=lambda x: 0.25 - x, target=0, **options)
    assert result.feasible and result.best_value == pytest.approx(0.25, abs=1e-6)
    assert result.evaluations_to_target is None


@pytest.mark.parametrize(
    ("space", "options", "message"),
    [
        ([(1, 0)], {}, "low <= high"),
        ([(0, np.inf)], {}, "finite"),
        ([], {}, "must be a list"),
        ({"x": {"low": 0, "high": 1, "log": True}}, {}, "above 0"),
        ({"x": {"low": 0, "hihg": 1}}, {}, "Did you mean high"),
        ({"x": islands.Choice([object()])}, {}, "cannot be recorded"),
        ({"y": (0, 1)}, {}, r"called as f\(y=...\)"),
        (SQUARE, {"initial": [[0, 2]]}, "initial: 2 is not"),
        (SQUARE, {"config": {"evaluation.gpus": 64, "tracking": "none"}}, "No node has"),
    ],
)
def test_bad_input(space, options, message):
    with pytest.raises(islands.BadInput, match=message):
        islands.minimize(lambda x: 0, space, **options)


def test_a_sweep_of_a_function_on_ray_equals_its_runs_alone():
    config = {"problem": "function", "problem.target": lambda x: x @ x, "problem.space": SQUARE}
    config |= {"algorithm": "de", "stop.evaluations": 500}
    for further in ({}, {"evaluation.timeout": 60}):
        runs = islands.sweep(
            config | UNTRACKED | further, {"algorithm.F": [0.4, 0.9]}, seeds=3
        ).runs
        alone = islands.run(config | QUICK | {"algorithm.F": 0.9, "seed": 2})
        assert runs.fingerprint.iloc[-1] == alone.fingerprint


@pytest.mark.parametrize("runtime", ["local", "ray"])
def test_a_cheap_function_is_called_exactly_as_often_as_the_budget_says(tmp_path, runtime):
    def logged(x):
        with (tmp_path / "calls").open("a") as log:
            log.write(".")
        return x[0]

    config = UNTRACKED | {"runtime": runtime, "population": 500}
    islands.minimize(logged, SQUARE, evaluations=20_001, config=config)
    assert (tmp_path / "calls").stat().st_size == 20_001


def test_a_time_limit_inside_a_costly_generation_keeps_what_was_evaluated():
    values = []

    def slow(x):
        time.sleep(0.02)
        values.append(x[0])
        return x[0]

    result = islands.minimize(slow, SQUARE, seconds=0.2, config=QUICK | {"population": 1000})
    assert (result.evaluations, result.best_value) == (len(values), min(values))
