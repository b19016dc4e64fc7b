import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import COMMAND, children_of, cli_json, mlflow_client, refusal, spec_of, write

import islands
from islands.secrets import without_credentials
from islands.tracking.server import free_port, serving


def tracked(config=None):
    return islands.run({"runtime": "local"} | (config or {}))


@pytest.mark.parametrize("problem", ["sentence", "trees", "trap"])
def test_every_island_has_its_params_trajectory_and_best(problem, tmp_path):
    config = {"problem": problem, "island.2.mutation.rate": 0.2, "stop.generations": 333}
    result, client, task = tracked(config), mlflow_client(), spec_of(config).problem

    def check_best(run_id, expected):
        stored = json.loads(Path(client.download_artifacts(run_id, "best.json", ".")).read_text())
        assert task.evaluate(task.space.encode(stored["best"])[None]) == [stored["best_value"]]
        assert client.get_run(run_id).data.metrics["best_value"] == stored["best_value"] == expected

    run = client.get_run(result.id)
    check_best(result.id, result.best_value)
    assert (run.info.status, run.data.tags["islands.level"]) == ("FINISHED", "run")
    assert (run.data.params["problem"], run.data.params["seed"]) == (problem, "0")
    assert run.data.metrics["evaluations"] == result.evaluations
    files = {artifact.path for artifact in client.list_artifacts(result.id)}
    assert {"config.yaml", "migrations.parquet", "versions.json", "fitness.png"} <= files
    history = pd.read_parquet(client.download_artifacts(result.id, "history.parquet", "."))
    assert history.equals(result.history) and len(history) == 4 * (result.generations + 1)
    bests = history.groupby("generation").best_value.agg("max" if task.maximize else "min")
    for point in client.get_metric_history(result.id, "best_value"):
        assert point.value == bests[point.step]

    children = children_of(client, result.id)
    assert sorted(child.data.params["island"] for child in children) == ["0", "1", "2", "3"]
    for child in children:
        index = int(child.data.params["island"])
        check_best(child.info.run_id, result.islands[index].best_value)
        assert (child.data.params["mutation.rate"] == "0.2") == (index == 2)
        assert child.data.tags["islands.process"] == result.islands[index].process
        own = history[history.island == index].set_index("generation")
        for name in ("best_value", "generation_best", "diversity"):
            points = client.get_metric_history(child.info.run_id, name)
            steps = sorted(point.step for point in points)
            assert (steps[0], steps[-1], len(set(steps))) == (0, result.generations, len(steps))
            assert all(point.value == own[name][point.step] for point in points)


def test_load_list_and_show_in_a_folder_with_an_awkward_name(capfd, tmp_path, monkeypatch):
    folder = tmp_path / "mön 100%41 dir?#"
    folder.mkdir()
    monkeypatch.chdir(folder)
    assert cli_json(capfd, "list") == [] and not list(folder.iterdir())
    first, second = tracked({"problem.text": "Zoë [b]$x$"}), tracked({"problem": "onemax"})
    assert [path.name for path in tmp_path.iterdir()] == [folder.name]
    assert islands.load("last") == second and islands.load(first.id[:8]) == first
    assert islands.load(first.id).history.equals(first.history)
    assert cli_json(capfd, "show", first.id) == first.to_dict()
    listed = cli_json(capfd, "list")
    assert [row["id"] for row in listed] == [second.id, first.id]
    assert (listed[1]["status"], listed[1]["best"]) == ("finished", "Zoë [b]$x$")
    assert "holds no run" in refusal(capfd, "show", "' OR 1=1")


@pytest.mark.slow
def test_commands_that_start_together_in_an_empty_folder_all_succeed(capfd):
    line = [*COMMAND, "run", "runtime=local", "problem=sphere", "stop.generations=5", "--json"]
    commands = [subprocess.Popen(line, stdout=subprocess.PIPE) for _ in range(3)]
    ids = {json.loads(command.communicate()[0])["id"] for command in commands}
    assert {row["id"] for row in cli_json(capfd, "list")} == ids and len(ids) == 3


@pytest.mark.slow
def test_a_server_by_uri_and_no_secret_is_stored_or_printed(tmp_path, capfd, monkeypatch):
    port = free_port(0)
    uri = f"http://someone:hunter2@127.0.0.1:{port}"
    monkeypatch.setenv("RATE", "0.0512345")
    write("conf/experiment/mine.yaml", "mutation:\n  rate: ${oc.env:RATE}\nruntime: local\n")
    with serving(f"sqlite:///{tmp_path}/server.db", port):
        arguments = ["experiment=mine", "--config-dir=conf", f"tracking.uri={uri}"]
        printed = subprocess.run([*COMMAND, "run", *arguments], capture_output=True, check=True)
        result = islands.load("last", uri=uri)
    expected = islands.run({"runtime": "local", "tracking": "none", "mutation.rate": 0.0512345})
    assert result.fingerprint == expected.fingerprint and not Path("mlflow.db").exists()
    stored = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    for content in [printed.stdout, printed.stderr, *stored]:
        assert b"hunter2" not in content and b"0512345" not in content


@pytest.mark.parametrize(
    ("uri", "safe"),
    [
        ("postgresql://me:p@ss/w@db/runs", "postgresql://db/runs"),
        ("https://token@host/x", "https://host/x"),
        ("postgresql://db/x?password=s&sslmode=a", "postgresql://db/x?password=***&sslmode=a"),
        ("sqlite:////home/a@b/mlflow.db", "sqlite:////home/a@b/mlflow.db"),
    ],
)
def test_credentials_are_left_out(uri, safe):
    assert without_credentials(uri) == safe


def test_a_long_curve_is_thinned_and_the_history_is_not():
    result = tracked({"problem": "rastrigin", "islands": 1, "stop.generations": 20_001})
    points = mlflow_client().get_metric_history(result.id, "best_value")
    assert 100 < len(points) < 400
    assert np.array_equal(islands.load("last").history.generation, np.arange(20_002))


def test_an_untracked_run_writes_nothing():
    assert tracked({"tracking": "none"}).id is None and not list(Path().iterdir())
