"""What was found can be had, whatever ends a run and wherever it runs."""

import math
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import COMMAND, QUICK, Started, cli_json, read_only, wait_for, write

import islands
from islands.cli.main import main

pytestmark = pytest.mark.usefixtures("blank_store")
SQUARE = [(-1, 1)] * 2


def interrupted_after(count, values):
    def objective(x):
        time.sleep(0.002)
        values.append(float(x @ x))
        if len(values) == count:
            os.kill(os.getpid(), signal.SIGINT)
        return values[-1]

    return objective


def test_an_interrupted_run_gives_its_best_so_far(capfd):
    values, config = [], {"runtime": "local", "islands": 2, "population": 70}
    with pytest.raises(islands.Interrupted) as caught:
        islands.minimize(interrupted_after(105, values), SQUARE, evaluations=900, config=config)
    so_far = caught.value.result
    assert (so_far.finished, so_far.stop_reason) == (False, "unfinished")
    assert (so_far.evaluations, so_far.best_value) == (len(values), min(values))
    assert so_far.best_value == np.dot(so_far.best, so_far.best) == so_far.improvements.value.min()
    assert islands.load("last") == so_far and cli_json(capfd, "show") == so_far.to_dict()
    assert main(["show"]) == 0 and "Unfinished" in capfd.readouterr().out
    assert [row["best_value"] for row in cli_json(capfd, "list")] == [so_far.best_value]
    history = so_far.history
    islands.sync()
    shutil.rmtree(".islands")
    assert islands.load("last").best == so_far.best
    assert islands.load("last").history.equals(history)


def test_an_interrupted_sweep_gives_the_verdict_so_far():
    config = QUICK | {"problem": "function", "problem.target": interrupted_after(250, [])}
    config |= {"problem.space": SQUARE, "stop.evaluations": 100}
    with pytest.raises(islands.Interrupted) as caught:
        islands.sweep(config, {"population": [8, 9]}, seeds=9)
    assert (
        len(caught.value.result.runs) in (2, 3) and "is unfinished" in caught.value.result.verdict
    )


def test_a_run_can_be_looked_at_from_another_terminal_and_a_hang_up_saves_it(capfd):
    endless = ["problem=rastrigin", "stop.generations=1e9", "checkpoint.every=0.1", "runtime=local"]
    with Started("run", *endless) as command:
        wait_for(lambda: len(list(Path().glob(".islands/*/checkpoint-????????"))) > 1)
        meanwhile = cli_json(capfd, "show", "last")
        assert not meanwhile["finished"] and len(meanwhile["best"]) == 10
        command.process.send_signal(signal.SIGHUP)
        assert command.process.wait() == 130 and "\nbest   [" in command.output
    assert islands.load("last").evaluations > meanwhile["evaluations"]


@pytest.mark.slow
def test_a_run_whose_reader_has_gone_is_saved():
    script = '"$@" 2>&1 | head -1; exit ${PIPESTATUS[0]}'
    run = [*COMMAND, "run", "problem=sphere", "runtime=local", "stop.seconds=1"]
    assert subprocess.run(["bash", "-c", script, "bash", *run], capture_output=True).returncode == 0
    assert islands.load("last").stop_reason == "seconds"


@pytest.mark.slow
def test_a_read_only_folder_gives_the_result_or_says_so_at_once(tmp_path, tmp_path_factory):
    run = [*read_only(tmp_path), *COMMAND, "run", "problem=sphere", "runtime=local"]
    run += ["stop.seconds=0.5", "checkpoint.every=0.1"]
    options = {"env": os.environ | {"TMPDIR": str(tmp_path_factory.mktemp("t"))}, "text": True}
    untracked = subprocess.run([*run, "tracking=none"], capture_output=True, **options)
    assert untracked.returncode == 0 and "\nbest   [" in untracked.stdout, untracked.stderr
    tracked = subprocess.run(run, capture_output=True, **options)
    assert tracked.returncode == 2 and "tracking=none" in tracked.stderr
    assert "generation" not in tracked.stderr


@pytest.mark.parametrize("algorithm", ["auto", "de", "es", "generational"])
@pytest.mark.parametrize("elsewhere", [math.nan, math.inf])
def test_a_search_goes_on_until_it_finds_where_the_objective_is_finite(algorithm, elsewhere):
    def ball(x):
        distance = float((x - 3) @ (x - 3))
        return distance if distance < 1 else elsewhere

    config = QUICK | {"algorithm": algorithm}
    result = islands.minimize(ball, [(-5, 5)] * 4, evaluations=30_000, config=config)
    assert result.improvements.evaluations.min() > 80 and len(result.improvements) > 1
    assert result.best_value < (1e-8 if algorithm == "auto" else 1)


def test_a_run_that_found_no_finite_value_says_so_and_can_be_extended():
    write("sim.py", "def loss(x):\n    return x[0] if x[0] < 0.002 else float('nan')")
    config = {"problem": "function", "problem.target": "sim.py:loss", "problem.space": [(0, 1)]}
    config |= {"runtime": "local", "algorithm": "de", "islands": 2, "population": 5, "seed": 1}
    with pytest.raises(islands.RunFailed, match="Every evaluation of 33 failed"):
        islands.run(config | {"stop.evaluations": 33})
    whole = islands.run(config | QUICK | {"stop.evaluations": 5000})
    assert islands.resume("last", {"stop.evaluations": 5000}).fingerprint == whole.fingerprint
