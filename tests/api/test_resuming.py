import contextlib
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from helpers import (
    COMMAND,
    QUICK,
    Started,
    children_of,
    cli_json,
    mlflow_client,
    quick,
    refusal,
    wait_for,
    without_network,
    write,
)

import islands
from islands.config.stages import Resolved
from islands.problems.trees import TABLE
from islands.runtime.placement import COSTLY_EVALUATION
from islands.runtime.run_loop import SLICE_SECONDS
from islands.storage.folder import Folder
from islands.tracking.server import free_port

pytestmark = pytest.mark.usefixtures("blank_store")
LOCAL = {"runtime": "local"}
LONG = {"problem": "rastrigin", "stop.generations": 12_000, "migration.lag": 1}
ENDLESS = ["run", "problem=rastrigin", "stop.generations=1e9", "checkpoint.every=0.1"]


def arguments(config):
    return [f"{key}={value}" for key, value in config.items()]


def checkpoints():
    return sorted(Path().glob(".islands/*/checkpoint-????????"))


def same_run(one, other):
    scalars = ("fingerprint", "evaluations", "evaluations_to_target", "stop_reason", "best")
    return one.history.equals(other.history) and all(
        getattr(one, name) == getattr(other, name) for name in scalars
    )


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ({"stop.evaluations": 1234}, {"stop.evaluations": 5000}),
        ({"stop.generations": 15}, {"stop.evaluations": 50_000}),
        ({"stop.target": 500, "migration.lag": 2}, {"stop.target": 499}),
        ({"stop.target": None, "stop.stagnation": 5}, {"stop.stagnation": 90}),
    ],
)
def test_an_extended_run_is_the_run_with_that_budget_from_the_start(first, then):
    short = islands.run(LOCAL | first)
    extended = islands.resume(short.id, then)
    expected = quick({k: v for k, v in first.items() if k != "stop.generations"} | then)
    assert extended.id == short.id and same_run(extended, expected)
    assert same_run(islands.load(short.id), expected) and islands.resume(short.id) == extended
    client = mlflow_client()
    assert client.get_run(short.id).data.metrics["evaluations"] == expected.evaluations
    assert len(children_of(client, short.id)) == 4


def test_after_kill_9_it_is_listed_as_interrupted_and_a_damaged_checkpoint_is_passed_over(capfd):
    with Started("run", *arguments(LONG | LOCAL), "checkpoint.every=0.02") as command:
        wait_for(lambda: len(checkpoints()) == 2)
        command.process.send_signal(signal.SIGSTOP)
        assert "still alive" in refusal(capfd, "resume", "last")
        command.process.kill()
        wait_for(lambda: not command.family(), seconds=10)
    assert [row["status"] for row in cli_json(capfd, "list")] == ["interrupted"]
    newest = checkpoints()[-1]
    newest.write_bytes(newest.read_bytes()[:-9] + b"garbage!!")
    resumed = cli_json(capfd, "resume", "last")
    assert same_run(islands.load(resumed["id"]), quick(LONG))
    assert [row["status"] for row in cli_json(capfd, "list")] == ["finished"]


def test_a_lost_actor_is_replaced_and_ctrl_c_saves_and_leaves_nothing():
    with Started(*ENDLESS, "runtime.actors=2") as command:
        wait_for(lambda: checkpoints() and "run_id" in Folder.find("last").read("receipt"))
        for process in command.family():
            with contextlib.suppress(psutil.Error):
                if "IslandsActor" in process.cmdline()[0]:
                    process.kill()
        wait_for(lambda: "An actor was lost" in command.output)
        lost_at = checkpoints()[-1]
        wait_for(lambda: checkpoints()[-1] > lost_at)
        os.killpg(command.process.pid, signal.SIGINT)
        assert command.process.wait() == 130
        wait_for(lambda: not command.family(), seconds=5)
    folder = Folder.find("last")
    assert f"islands resume {folder.public_id()[:8]}" in command.output
    assert "Traceback" not in command.output and folder.read("status")["state"] == "killed"
    islands.sync()
    client = mlflow_client()
    runs = [client.get_run(folder.public_id()), *children_of(client, folder.public_id())]
    assert [run.info.status for run in runs] == ["KILLED"] * 5


@pytest.mark.slow
def test_a_fault_that_repeats_ends_the_run_with_its_cause():
    code = """
import os, sys
from islands.algorithms.random_search import RandomSearch
class Deadly(RandomSearch):
    def tell(self, state, batch):
        if "default_worker" in sys.argv[0]:
            os._exit(1)
"""
    write("conf/deadly.py", code)
    write("conf/algorithm/deadly.yaml", "_target_: deadly.Deadly")
    with pytest.raises(islands.RunFailed, match="died 5 times in a row"):
        islands.run({"algorithm": "deadly", "tracking": "none", "islands": 1}, config_dir="conf")


def test_a_costly_objective_loses_no_saved_evaluation_even_inside_a_generation():
    calls = []

    def objective(x):
        calls.append(tuple(x))
        if len(calls) == 30:
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(SLICE_SECONDS)  # the run looks at signals between slices
        time.sleep(2 * COSTLY_EVALUATION)
        return float(x @ x)

    options = {"space": [(-1, 1)] * 2, "evaluations": 150}
    with pytest.raises(islands.Interrupted, match="islands resume"):
        islands.minimize(objective, config=QUICK | {"islands": 1, "population": 100}, **options)
    with pytest.raises(islands.BadInput, match="objective=f"):
        islands.resume()
    with pytest.raises(islands.BadInput, match="the objective has changed"):
        islands.resume(objective=lambda x: 0)
    assert len(calls) < 40  # a task holds a few quick evaluations
    result = islands.resume(objective=objective)
    assert len(set(calls)) == result.evaluations == 150
    assert len(calls) == 152  # the resume checks two stored points


def test_what_a_resume_refuses(capfd):
    shutil.copy(TABLE, "t.csv")
    model = {"problem": "fit", "problem.data": "t.csv", "problem.model": "Girth ~ a*Height"}
    id = islands.run(LOCAL | model | {"stop.generations": 9}).id
    assert "seed cannot change" in refusal(capfd, "resume", id, "seed=1")
    assert "only go further" in refusal(capfd, "resume", id, "stop.generations=8")
    assert "must go on there" in refusal(capfd, "resume", id, "tracking.uri=sqlite:///other.db")
    assert "holds no run" in refusal(capfd, "resume", "nothing")
    write("t.csv", TABLE.read_text().replace("8.3", "8.4"))
    assert "t.csv has changed" in refusal(capfd, "resume", id, "stop.generations=20")


def test_a_sweep_is_extended_with_only_what_is_missing(capfd):
    grid = {"mutation.radius": [1, 3]}
    first = islands.sweep(LOCAL | {"stop.generations": 20, "islands": 2}, grid, seeds=1)
    more = islands.resume(first.id, seeds=2)
    assert more.id == first.id and more.runs.iloc[:2].equals(first.runs)
    assert "part of a sweep" in refusal(capfd, "resume", first.runs.id[0])
    longer = cli_json(capfd, "resume", first.id, "stop.generations=45")
    expected = islands.sweep(QUICK | {"stop.generations": 45, "islands": 2}, grid, seeds=2)
    assert [row["fingerprint"] for row in longer["runs"]] == list(expected.runs.fingerprint)
    assert islands.compare(first.id).verdict == expected.verdict
    assert len(children_of(mlflow_client(), first.id)) == 4


def test_records_wait_while_the_server_is_down(capfd):
    result = islands.run(LOCAL | {"tracking.uri": f"http://127.0.0.1:{free_port(0)}"})
    assert "islands sync" in capfd.readouterr().err and len(result.history)
    with pytest.raises(islands.RunFailed, match="still wait"):
        islands.sync()
    assert [row["synced"] for row in cli_json(capfd, "list")] == [False]
    assert cli_json(capfd, "sync", "--uri=sqlite:///mlflow.db") == {"delivered": 1}
    assert same_run(islands.load(result.id), result) and islands.sync() == 0


def test_a_full_disk_ends_the_run_and_loses_nothing_that_was_saved():
    run = [*COMMAND, "run", *arguments(LONG | QUICK), "checkpoint.every=0.02"]
    script = 'mount -t tmpfs -o size=120k none .islands && "$@"; echo $?; cp -r .islands saved'
    Path(".islands").mkdir()
    line = [*without_network(), "unshare", "-m", "sh", "-c", script, "sh", *run]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.stdout == "1\n" and "No space left" in done.stderr and "resume" in done.stderr
    shutil.copytree("saved", ".islands", dirs_exist_ok=True)
    assert checkpoints() and same_run(islands.resume(), quick(LONG))


@pytest.mark.parametrize(
    "sample", sorted(Path(__file__).parents[1].glob("formats/[0-9]")), ids=lambda path: path.name
)
def test_a_sample_of_each_format_version_is_delivered_and_resumes(sample):
    shutil.copytree(sample, ".islands/" + "0" * 32)
    stored = json.loads((sample / "status.json").read_text())["result"]
    assert islands.sync() == 1 and islands.load("last").fingerprint == stored["fingerprint"]
    history = islands.load("last").history
    resumed = islands.resume("last", {"stop.evaluations": 20_000})
    assert resumed.stop_reason == "target" and resumed.history.iloc[:40].equals(history.iloc[:40])


def test_a_run_from_before_a_key_existed_resumes(monkeypatch):
    config = LOCAL | {"problem": "function", "problem.target": sum, "problem.space": [(0, 1)]}
    with monkeypatch.context() as older:
        public = Resolved.public
        older.setattr(Resolved, "public", lambda self: without(public(self), "problem.reference"))
        first = islands.run(config | {"stop.evaluations": 100})
    assert islands.resume(first.id, {"stop.evaluations": 200}).evaluations == 200


def without(settings, key):
    return {name: value for name, value in settings.items() if name != key}


def test_resuming_a_finished_sweep_doubles_no_point():
    sweep = islands.sweep(LOCAL | {"islands": 1}, {"mutation.radius": [1, 3]}, seeds=1)
    assert islands.resume(sweep.id) == sweep
    assert len(mlflow_client().get_metric_history(sweep.id, "leader.median")) == 1


def test_a_sweep_without_a_budget_cannot_be_given_less_than_its_runs_used():
    config = LOCAL | {"islands": 1, "stop.generations": None, "stop.stagnation": 20}
    sweep = islands.sweep(config, {"mutation.radius": [1, 3]}, seeds=1)
    with pytest.raises(islands.BadInput, match="would now stop the run sooner"):
        islands.resume(sweep.id, {"stop.evaluations": int(sweep.runs.evaluations.max()) - 1})
