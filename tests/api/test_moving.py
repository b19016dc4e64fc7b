"""A working folder that is moved, copied or unpacked opens and goes on, and touches no other."""

import json
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from helpers import QUICK, REPOSITORY, children_of, cli_json, contents, mlflow_client, write

import islands

LOCAL = {"runtime": "local", "islands": 2}
SIM = "def loss(x):\n    return float(x @ x)\n"
FUNCTION = {"problem": "function", "problem.target": "sim.py:loss"}
FUNCTION |= {"problem.space": [[-2, 2], [-2, 2], [-1, 3]]}


@pytest.fixture
def first(tmp_path, pristine_store, monkeypatch):
    (folder := tmp_path / "first").mkdir()
    shutil.copy(pristine_store, folder)
    monkeypatch.chdir(folder)
    return folder


def go_to(folder, monkeypatch, how, name="second place"):
    islands.shutdown()
    monkeypatch.chdir(how(folder, folder.with_name(name)))


def artifacts_are_here():
    with closing(sqlite3.connect("mlflow.db")) as store:
        places = [uri for (uri,) in store.execute("SELECT artifact_uri FROM runs")]
    return places and all(uri.startswith(Path("mlruns").absolute().as_uri()) for uri in places)


def test_a_moved_folder_opens_and_goes_on_in_its_new_place(first, monkeypatch, capfd):
    Path("mlflow.db").unlink()  # a new store gives MLflow's own experiment a place in this folder
    result = islands.run(LOCAL | {"stop.generations": 5})
    go_to(first, monkeypatch, shutil.move)
    assert cli_json(capfd, "show", "last") == result.to_dict()
    assert islands.load(result.id).history.generation.max() == 5
    assert islands.load(islands.run(LOCAL | {"seed": 1}).id).stop_reason == "target"
    islands.run(LOCAL | {"tracking.experiment": "Default"})
    assert not first.exists() and artifacts_are_here()


def test_going_on_in_a_copy_leaves_the_original_untouched(first, monkeypatch):
    store = {"tracking.uri": f"sqlite:///{first}/mlflow.db", "stop.generations": 5}
    run = islands.run(LOCAL | store)
    sweep = islands.sweep(LOCAL | store, {"mutation.radius": [1, 3]}, seeds=1)
    assert islands.load(run.id) == run
    go_to(first, monkeypatch, shutil.copytree)
    original = contents(first)
    islands.resume(run.id, {"stop.generations": 9})
    islands.resume(sweep.id, seeds=2)
    assert islands.load(run.id).generations == 9 and len(islands.load(sweep.id).runs) == 4
    assert contents(first) == original
    monkeypatch.chdir(first)
    assert islands.load(run.id) == run and islands.load(sweep.id).verdict == sweep.verdict


@pytest.mark.parametrize("how", [shutil.move, shutil.copytree])
def test_the_config_folder_and_absolute_paths_follow_the_working_folder(first, monkeypatch, how):
    write("conf/mutation/gentle.yaml", "defaults: [gaussian, _self_]\nradius: 0.05")
    write("sim.py", SIM)
    config = LOCAL | FUNCTION | {"mutation": "gentle", "problem.target": f"{first}/sim.py:loss"}
    short = islands.run(config | {"stop.evaluations": 100}, config_dir="conf")
    whole = islands.run(config | QUICK | {"stop.evaluations": 300}, config_dir="conf")
    go_to(first, monkeypatch, how)
    for name in ("conf/mutation/gentle.yaml", "sim.py") if first.exists() else ():
        write(first / name, "the copy must not read [ this")
    islands.resume(short.id, {"stop.evaluations": 200})
    go_to(Path.cwd(), monkeypatch, shutil.move, "third")
    assert islands.resume(short.id, {"stop.evaluations": 300}).fingerprint == whole.fingerprint


def test_a_store_that_is_deleted_between_two_calls_is_made_anew(first):
    islands.load(islands.run(LOCAL).id)
    for path in first.glob("mlflow.db*"):
        path.unlink()
    second = islands.run(LOCAL | {"seed": 1})
    with closing(sqlite3.connect("mlflow.db")) as store:
        assert (second.id,) in store.execute("SELECT run_uuid FROM runs").fetchall()
    assert islands.load("last") == second


def unpacked(name):
    with tarfile.open(REPOSITORY / f"tests/formats/{name}.tar.xz") as archive:
        archive.extractall(filter="data")
    return json.loads(Path("ids.json").read_text())


def stored_runs():
    """What the folder itself says of each run, by its MLflow id."""
    runs = {}
    for path in Path(".islands").glob("*/receipt.json"):
        files = (path.with_name(f"{name}.json") for name in ("description", "status", "receipt"))
        description, status, receipt = (json.loads(file.read_text()) for file in files)
        if description["level"] == "run":
            runs[receipt["run_id"]] = description["params"], status.get("result")
    return runs


def holds(params, stored, but=("stop.", "seed", "population", "algorithm.F")):
    """Whether MLflow's params have each of the stored settings."""
    written = {k: v if isinstance(v, str) else json.dumps(v) for k, v in stored.items()}
    return all(params[key] == value for key, value in written.items() if not key.startswith(but))


@pytest.mark.parametrize("archive", ["881ff84", "format-2"])
class TestAFolderOfARelease:
    def test_its_finished_run(self, archive, capfd):
        id = unpacked(archive)["finished"]
        settings, stored = stored_runs()[id]
        shown = cli_json(capfd, "show", id)
        assert {name: shown[name] for name in stored} == stored and artifacts_are_here()
        assert cli_json(capfd, "compare", id)["runs"][0]["best_value"] == stored["best_value"]
        history = islands.load(id).history
        assert islands.resume(id).fingerprint == stored["fingerprint"]
        assert cli_json(capfd, "resume", id, "stop.evaluations=1500")["evaluations"] == 1500
        assert islands.load(id).history.iloc[:40].equals(history.iloc[:40])
        assert holds(mlflow_client().get_run(id).data.params, settings, but=())

    def test_its_killed_run(self, archive, capfd):
        ids = unpacked(archive)
        so_far = cli_json(capfd, "show", ids["killed"])
        x = so_far["best"]
        assert not so_far["finished"] and 300 < so_far["evaluations"] < 450
        assert so_far["best_value"] == pytest.approx(
            sum((v - 0.5) ** 2 for v in x) + abs(x[0] * x[1])
        )
        assert len(cli_json(capfd, "compare", ids["killed"], ids["finished"])["runs"]) == 2
        gains = islands.load(ids["killed"]).improvements.iloc[:3]
        resumed = cli_json(capfd, "resume", ids["killed"])
        assert (resumed["id"], resumed["evaluations"]) == (ids["killed"], 900)
        assert resumed["best_value"] <= so_far["best_value"] and resumed["failures"] == 0
        longer = islands.resume(ids["killed"], {"stop.evaluations": 1500})
        assert longer.evaluations == 1500 and longer.improvements.iloc[:3].equals(gains)

    def test_its_killed_sweep(self, archive, capfd):
        id = unpacked(archive)["sweep"]
        check_a_killed_sweep(id, capfd, algorithm="auto")

    def test_its_tuning(self, archive, capfd):
        id = unpacked(archive)["tuning"]
        before = stored_runs()
        shown = cli_json(capfd, "show", id)
        assert len(shown["runs"]) == 14 and shown == cli_json(capfd, "compare", id)
        assert all(
            row["fingerprint"] == before[row["id"]][1]["fingerprint"] for row in shown["runs"]
        )
        assert cli_json(capfd, "resume", id)["runs"] == shown["runs"]
        more = cli_json(capfd, "resume", id, "confirm=3")
        assert len(more["runs"]) == 18 and more["runs"][:14] == shown["runs"]
        settings = before[shown["runs"][0]["id"]][0]
        assert all(holds(run.data.params, settings) for run in children_of(mlflow_client(), id))


def check_a_killed_sweep(id, capfd, algorithm):
    (settings, result), *_ = [
        own
        for own in stored_runs().values()
        if own[1] and "problem.target" in own[0] and own[0]["islands"] == 2
    ]
    assert settings["algorithm"] == algorithm
    for command in ("show", "compare"):
        so_far = cli_json(capfd, command, id)
        assert [row["fingerprint"] for row in so_far["runs"]] == [result["fingerprint"]]
    finished = cli_json(capfd, "resume", id)["runs"]
    assert [row["population"] for row in finished] == [8, 12, 16] * 2
    assert finished[0]["fingerprint"] == result["fingerprint"]
    longer = cli_json(capfd, "resume", id, "seeds=3", "stop.evaluations=400")["runs"]
    assert [row["evaluations"] for row in longer] == [400] * 9
    runs = children_of(mlflow_client(), id)
    assert len(runs) == 9 and all(holds(run.data.params, settings) for run in runs)


def test_a_sweep_from_before_a_default_changed_finishes_with_the_settings_it_stored(capfd):
    check_a_killed_sweep(unpacked("d2b8aaf")["sweep"], capfd, algorithm="de")


def test_what_format_1_wrote_to_the_old_place_after_a_move_is_fetched(tmp_path):
    id = unpacked("881ff84")["finished"]
    (old := tmp_path / "old" / "mlruns").mkdir(parents=True)
    shutil.move(f"mlruns/{id}", old)
    with closing(sqlite3.connect("mlflow.db")) as store, store:
        for table, column in (("runs", "artifact_uri"), ("experiments", "artifact_location")):
            query = f"UPDATE {table} SET {column} = replace({column}, '/srv/study', ?)"
            store.execute(query, (str(old.parent),))
    original = contents(old)
    assert islands.load(id).evaluations == 600 and contents(old) == original
    shutil.rmtree(old)
    assert len(islands.load(id).history) and artifacts_are_here()


def test_format_1_gets_back_the_tuples_that_it_stored_as_lists():
    def objective(layers, x):
        return {(32,): 2, (64, 64): 1}[layers] + x

    space = {"layers": islands.Choice([(32,), (64, 64)]), "x": (0, 1)}
    id = islands.minimize(objective, space, evaluations=99, config=LOCAL).id
    (path,) = Path(".islands").glob("*/description.json")
    description = json.loads(path.read_text())
    description["recipe"]["settings"]["problem.space"]["layers"]["choices"] = [[32], [64, 64]]
    path.write_text(json.dumps(description | {"format": 1}))
    resumed = islands.resume(id, {"stop.evaluations": 200}, objective=objective)
    assert (resumed.failures, resumed.best["layers"]) == (0, (64, 64))
