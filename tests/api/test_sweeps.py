import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import QUICK, children_of, cli_json, mlflow_client, quick, refusal, write

import islands
from islands.config.catalogue import Catalogue

pytestmark = pytest.mark.usefixtures("blank_store")
LOCAL = ["runtime=local", "tracking=none"]


def test_each_run_on_ray_is_that_setting_and_seed_run_alone():
    grid = {"mutation.radius": [2, 14], "topology": ["ring", "none"]}
    sweep = islands.sweep({"tracking": "none", "seed": 7}, grid, seeds=8)
    assert sweep.leader == {"mutation.radius": 2, "topology": "ring"}
    assert len(sweep.runs) == 32 and set(sweep.runs.seed) == set(range(7, 15))
    for run in sweep.runs.to_dict("records"):
        assert quick({key: run[key] for key in [*grid, "seed"]}).fingerprint == run["fingerprint"]
    assert not list(Path(".islands").glob("*/"))


def test_the_record_of_a_sweep_gives_the_same_verdict_later(capfd):
    swept = cli_json(capfd, "run", "-m", "runtime=local", "mutation.rate=0.05,0.01", "seeds=4")
    shutil.rmtree(".islands")
    client = mlflow_client()
    parent, runs = client.get_run(swept["id"]), children_of(client, swept["id"])
    assert (parent.info.status, parent.data.tags["islands.level"]) == ("FINISHED", "sweep")
    assert parent.data.params["grid.mutation.rate"] == "[0.05, 0.01]"
    assert parent.data.metrics["leader.median"] == swept["settings"][0]["median"]
    assert {run.info.run_id for run in runs} == {run["id"] for run in swept["runs"]}
    assert [len(children_of(client, run.info.run_id)) for run in runs] == [4] * 8
    files = {artifact.path for artifact in client.list_artifacts(swept["id"])}
    assert {"verdict.txt", "runs.csv", "heat_map.png", "convergence.png", "solved.png"} <= files

    assert cli_json(capfd, "compare", "last", "--csv", "runs.csv") == swept
    assert cli_json(capfd, "show") == swept and islands.load("last").leader == swept["leader"]
    assert len(pd.read_csv("runs.csv")) == 8
    of_runs = islands.compare(*(run["id"] for run in swept["runs"]))
    assert of_runs.verdict == swept["verdict"]

    early = islands.compare(swept["id"], by="best_value", budget=777).settings
    config = QUICK | {"stop.evaluations": 777}
    direct = islands.sweep(config, {"mutation.rate": [0.05, 0.01]}, seeds=4).settings
    assert early["median"].tolist() == direct["median_best"].tolist()

    again = islands.run({"runtime": "local", "seed": 0})
    both = islands.compare(swept["id"], again.id)
    assert len(both.runs) == 8 and any("count once" in note for note in both.notes)


def points(capfd, *arguments):
    settings = cli_json(capfd, "sweep", "--cfg", "job", *arguments)
    return [setting[arguments[0].split("=")[0]] for setting in settings]


@pytest.mark.parametrize(
    ("argument", "values"),
    [
        ("mutation.radius=range(1,6,2)", [1, 3, 5]),
        ("mutation.rate=range(0.1,0.35,0.1)", [0.1, 0.2, 0.3]),
        ("mutation.rate=choice(0.1,1e-2,0.1)", [0.1, 0.01]),
        ("selection=glob(r*)", ["rank", "roulette"]),
        ("migration.leave=best,random", ["best", "random"]),
        ("problem.text='A, B'", ["A, B"]),
        ("problem.text=A\\, B", ["A, B"]),
        ("problem.text='A, B', 'Zoë'", ["A, B", "Zoë"]),
        ("problem.text=range(3)", ["range(3)"]),
        ("island.1.algorithm=random", ["random"]),
    ],
)
def test_hydras_sweep_syntax(capfd, argument, values):
    assert points(capfd, argument) == values


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["problem.text=ONE, TWO"], "could be one text or several"),
        (["mutation.rate=0.1,1.5"], "mutation.rate=1.5"),
        (["mutation.rat=0.1,0.2"], "Did you mean mutation.rate"),
        (["mutation=step,gaussian"], "works on real numbers"),
        (["problem=sphere", "algorithm=de,random", "mutation.rate=0.1,0.2"], "not used"),
        (["mutation.radius=range(1000)", "population=range(2,1002)"], "10,000,000 runs"),
        (["mutation.radius=range(1000000000000)"], "1,000,000,000,000 values"),
        (["seeds=1e12"], "1,000,000,000,000 runs"),
        (["seeds=0"], "seeds=0"),
        (["seed=1,2", "seeds=3"], "not both"),
        (["runtime.actors=1,2"], "cannot be swept"),
        (["selection=glob(z*)"], "one or more"),
        (["mutation.rate=interval(0,1)"], "islands tune"),
    ],
)
def test_the_whole_grid_is_checked_first(capfd, arguments, message):
    Path("mlflow.db").unlink()  # the blank store would hide a new one
    assert message in refusal(capfd, "sweep", *arguments)
    assert not list(Path().iterdir())


def test_a_key_applies_to_the_algorithms_that_use_it():
    grid = {"algorithm": ["de", "generational"], "mutation.rate": [0.1, 0.5]}
    sweep = islands.sweep(QUICK | {"problem": "sphere", "stop.evaluations": 500}, grid, seeds=2)
    assert sweep.runs.groupby("algorithm").size().to_dict() == {"de": 2, "generational": 4}


def test_a_sweep_over_problems_names_one_leader(capfd):
    arguments = ["problem=sentence,onemax", "mutation.radius=2,14", "seed=3,4,5,6,7,8"]
    swept = cli_json(capfd, "sweep", *LOCAL, *arguments)
    assert len(swept["runs"]) == 18 and swept["leader"] == {"mutation.radius": 2}


def test_a_run_that_fails_is_recorded_and_the_others_go_on():
    write(
        "conf/brittle.py",
        """
from islands.algorithms.random_search import RandomSearch
class Brittle(RandomSearch):
    def tell(self, state, batch):
        raise ZeroDivisionError("my own bug")
""",
    )
    write("conf/algorithm/brittle.yaml", "_target_: brittle.Brittle")
    grid = {"algorithm": ["brittle", "generational"]}
    sweep = islands.sweep({"runtime": "local"}, grid, seeds=2, config_dir="conf")
    assert sweep.runs.status.tolist() == ["failed", "finished"] * 2
    failed = mlflow_client().get_run(sweep.runs.id[0])
    assert failed.info.status == "FAILED" and "my own bug" in failed.data.tags["islands.error"]
    assert sweep.leader == {"algorithm": "generational"} and "failed" in sweep.verdict


@pytest.mark.parametrize("name", Catalogue().options("experiment"))
def test_every_preset_composes(capfd, name):
    assert cli_json(capfd, "sweep", f"experiment={name}", "--cfg", "job")


def test_an_override_fixes_an_axis_of_a_preset(capfd):
    arguments = ["experiment=rate_and_radius", "mutation.radius=2", "seeds=1"]
    assert len(cli_json(capfd, "sweep", *LOCAL, *arguments)["runs"]) == 5
    assert "islands sweep" in refusal(capfd, "run", "experiment=rate_and_radius")


def test_the_baseline_finds_that_islands_do_not_help_on_the_sentence(capfd):
    run = islands.run({"runtime": "local", "stop.generations": 200})
    found = cli_json(capfd, "baseline", run.id, "tracking=none", "seeds=15")
    order = [setting["arrangement"] for setting in found["settings"]]
    assert order == ["one population", "as it ran", "isolated islands", "random search"]
    assert {row["budget"] for row in found["runs"]} == {100 + 200 * 96}
    assert found["runs"][0]["fingerprint"] == run.fingerprint


def test_tuning_drops_settings_early_and_confirms_on_fresh_seeds(capfd):
    fixed = ["stop.generations=300", "mutation.rate=tag(log,interval(0.002,0.9))"]
    arguments = [*LOCAL, *fixed, "mutation.radius=int(interval(1,14))", "trials=24", "confirm=8"]
    tuned = cli_json(capfd, "tune", *arguments)
    runs = pd.DataFrame(tuned["runs"])
    search, confirmation = runs[~runs.in_verdict], runs[runs.in_verdict]
    assert set(search.groupby(["mutation.rate", "mutation.radius"]).size()) == {2, 8}
    assert set(confirmation.seed) == set(range(8, 16)) and len(confirmation) == 32
    assert all(setting["median"] < 18_000 for setting in tuned["settings"])
    assert cli_json(capfd, "tune", *arguments)["settings"] == tuned["settings"]
