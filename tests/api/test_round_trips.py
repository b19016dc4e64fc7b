"""Values stay as they are on their way in, and through storage."""

import collections

import numpy as np
import pytest
from helpers import QUICK, cli_json, python, refusal, write
from omegaconf import OmegaConf

import islands
from islands.cli.main import main

pytestmark = pytest.mark.usefixtures("blank_store")
LOCAL = {"runtime": "local", "islands": 2}
SQUARE = [(0, 10)] * 2
PROBLEMS = {
    "sphere": ["problem.dimension=3"],
    "function": ["problem.target=sim.py:loss", "problem.space=[[0,1],[0,2]]", "algorithm=de"],
    "fit": ["problem.data=t.csv", "problem.model=y ~ a + b*t"],
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_sweep_from_the_command_line_resumes_with_its_problem(name, capfd):
    write("sim.py", "def loss(x):\n    return float(x @ x)")
    write("t.csv", "t,y\n1,3\n2,5\n3,8\n")
    sweep = ["sweep", f"problem={name}", *PROBLEMS[name], "population=8,16", "islands=1"]
    sweep += ["runtime=local", "stop.evaluations=100"]
    cli_json(capfd, *sweep, "seeds=2")
    resumed, whole = (
        [row["fingerprint"] for row in cli_json(capfd, *command, "seeds=3")["runs"]]
        for command in (["resume", "last"], [*sweep, "tracking=none"])
    )
    assert resumed == whole


@pytest.mark.parametrize("kind", ["sweep", "tune"])
def test_a_sweep_goes_on_with_its_stored_settings_when_its_files_change(kind, capfd):
    own = "defaults: [gaussian, _self_]\nradius: {}"
    write("conf/mutation/mine.yaml", own.format(0.3))
    write("conf/experiment/mine.yaml", "problem: sphere\nmutation: mine\nmigration:\n  every: 3")
    command = [kind, "--config-dir=conf", "experiment=mine", "runtime=local", "islands=2"]
    command += ["stop.evaluations=500", "mutation.rate=0.2,0.6" if kind == "sweep" else "seeds=1"]
    command += ["mutation.rate=interval(0.1,0.9)", "confirm=1"] if kind == "tune" else []
    count = "seeds" if kind == "sweep" else "trials"
    whole = cli_json(capfd, *command, f"{count}=3", "tracking=none")["runs"]
    cli_json(capfd, *command, f"{count}=1")
    write("conf/mutation/mine.yaml", own.format(2))
    write("conf/experiment/mine.yaml", "problem: sphere\nmutation: mine\npopulation: 7")
    resumed = cli_json(capfd, "resume", "last", f"{count}=3")["runs"]
    assert [row["fingerprint"] for row in resumed] == [row["fingerprint"] for row in whole]


@pytest.mark.parametrize("form", [islands.Choice, lambda choices: {"choices": choices}])
def test_tuples_and_keys_in_choices_come_back_as_they_were(form):
    costs = {(32,): 2, (64, 64): 1}

    def objective(layers, weights, x):
        return costs[layers] + weights[0] + x * x

    space = {"layers": form(list(costs)), "weights": form([{0: 5}, {0: 3}]), "x": (-1, 1)}
    config = LOCAL | {"algorithm": "de"}
    whole = islands.minimize(objective, space, evaluations=300, config=config | QUICK)
    id = islands.minimize(objective, space, evaluations=100, config=config).id
    resumed = islands.resume(id, {"stop.evaluations": 300}, objective=objective)
    assert (resumed.fingerprint, resumed.failures) == (whole.fingerprint, 0)
    assert objective(**islands.load(id).best) == whole.best_value


ALGORITHM = """
import numpy as np
from islands.algorithms.random_search import RandomSearch
class Counting(RandomSearch):
    def ask(self, state):
        memory = state.memory
        counts = memory.setdefault("counts", {START})
        counts[7] = counts.get(7, np.float32(0)) + np.float32(0.1)
        counts[memory.setdefault("pair", (1, 2))] = 0
        return super().ask(state) / (1 + counts[7])
"""


def own_algorithm(name, start):
    write(f"conf/{name}.py", ALGORITHM.replace("{START}", start))
    write("conf/algorithm/mine.yaml", f"_target_: {name}.Counting")
    return LOCAL | {"problem": "sphere", "algorithm": "mine", "stop.generations": 9}


def test_an_algorithms_memory_comes_back_as_it_was():
    config = own_algorithm("counting", "{}")
    id = islands.run(config | {"stop.generations": 4}, config_dir="conf").id
    whole = islands.run(config | QUICK, config_dir="conf")
    assert islands.resume(id, {"stop.generations": 9}).fingerprint == whole.fingerprint


def test_a_memory_that_could_not_come_back_is_refused_at_the_start():
    config = own_algorithm("unstorable", "{'seen': set()}")
    with pytest.raises(islands.BadInput, match=r"memory\['counts'\]\['seen'\], of type set"):
        islands.run(config, config_dir="conf")


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize(
    "constraint",
    [lambda x: x[..., 0] >= 3, lambda x: (x[..., 1] - 5, x[..., 0] >= 3), lambda x: None],
)
def test_a_constraint_that_gives_no_number_is_refused_with_what_to_return(constraint, vectorized):
    options = {"constraints": constraint, "vectorized": vectorized, "config": QUICK}
    with pytest.raises(islands.BadInput, match=r"return 3 - x\[0\]"):
        islands.minimize(lambda x: x[..., 0], SQUARE, **options)


@pytest.mark.parametrize("batch", [None, 2])
@pytest.mark.parametrize("together", [tuple, list, np.array])
def test_vectorised_constraints_and_objectives_may_give_an_array_each(together, batch):
    def search(join, objective, **options):
        return islands.minimize(
            objective,
            SQUARE,
            constraints=lambda x: join([3 - x[:, 0], 2 - x[:, 1]]),
            vectorized=True,
            evaluations=2000,
            config=QUICK | {"problem.batch": batch},
            **options,
        )

    result = search(together, lambda x: x.sum(axis=1))
    assert result.fingerprint == search(np.column_stack, lambda x: x.sum(axis=1)).fingerprint
    assert result.feasible and result.best == pytest.approx([3, 2], abs=0.05)
    front = search(together, lambda x: together([x[:, 0], -x[:, 1]]), objectives=2).front
    assert front.f1.equals(front.x1) and front.f2.equals(-front.x2)


@pytest.mark.parametrize("runtime", ["runtime=local", "runtime.actors=2", "evaluation.timeout=60"])
def test_rows_that_are_passed_again_are_counted_and_shown(runtime, tmp_path, capfd):
    source = f"""def loss(x):
    with open("{tmp_path}/rows", "a") as log:
        log.write("." * len(x))
    assert (x[:, 0] < 0.9).all()
    return x[:, 0]"""
    write("sim.py", source)
    problem = ["problem=function", "problem.target=sim.py:loss", "problem.space=[[-1,1]]"]
    options = ["problem.vectorized=true", "algorithm=random", "stop.evaluations=2000", runtime]
    assert main(["run", *problem, *options]) == 0
    repeats = (tmp_path / "rows").stat().st_size - 2000
    assert islands.load("last").retries == repeats > 0
    assert f"{repeats:,} evaluations were repeats" in capfd.readouterr().out
    more = islands.resume("last", {"stop.evaluations": 3000}).retries
    assert more == (tmp_path / "rows").stat().st_size - 3000 - 2  # it checks two stored points


def test_omegaconf_and_numpy_containers_are_taken():
    own = OmegaConf.create({"bounds": [[-1, 1], [0, 2]], "start": [[0.5, 1]], "kinds": ["a", "b"]})
    found = islands.minimize(lambda x: x @ x, own.bounds, initial=own.start, config=QUICK)
    assert found.best == pytest.approx([0, 0], abs=1e-4)
    space = {"a": islands.Choice(np.linspace(0, 1, 5)), "kind": islands.Choice(own.kinds)}
    found = islands.minimize(lambda a, kind: abs(a - 0.7) - (kind == "b"), space, config=QUICK)
    assert found.best == {"a": 0.75, "kind": "b"}


def test_a_run_from_an_omegaconf_config_resumes():
    keys = LOCAL | {"problem": "sphere", "problem.dimension": 2, "initial": [[1, "${islands}"]]}
    id = islands.run(OmegaConf.create(keys | {"stop": {"generations": 3}})).id
    whole = islands.run(keys | QUICK | {"initial": [[1, 2]], "stop.generations": 9})
    assert islands.resume(id, {"stop.generations": 9}).fingerprint == whole.fingerprint


@pytest.mark.parametrize("content", ["", "# @package _global_\n", "defaults: [_self_]"])
@pytest.mark.parametrize("command", ["run", "sweep"])
def test_an_empty_preset_is_refused(content, command, capfd):
    write("conf/experiment/empty.yaml", content)
    assert "sets nothing" in refusal(capfd, command, "-cd", "conf", "experiment=empty", "--cfg=job")


@pytest.mark.slow
def test_more_choices_than_the_limit_are_refused_in_little_memory():
    script = """
        import resource, islands
        resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32))
        try:
            islands.minimize(lambda n: n, {"n": islands.Choice(range(10**9))})
        except islands.BadInput as error:
            print(error)
    """
    assert "more than 1,000,000 choices" in python(script)


def test_a_space_of_the_users_own_objects_is_given_again():
    shape = collections.namedtuple("Shape", "wide high")
    space = {"shape": islands.Choice([shape(1, 2), shape(3, 1)]), "x": (0, 1)}

    def objective(shape, x):
        return shape.wide * shape.high + x

    id = islands.minimize(objective, space, evaluations=99, config=LOCAL).id
    with pytest.raises(islands.BadInput, match="It now fails"):
        islands.resume(id, {"stop.evaluations": 200}, objective=objective)
    more = {"stop.evaluations": 200, "problem.space": space}
    assert islands.resume(id, more, objective=objective).failures == 0


def test_a_baseline_is_extended_with_its_runs_problem(capfd):
    run = islands.run(
        LOCAL | {"problem": "sphere", "problem.dimension": 3, "stop.evaluations": 300}
    )
    first = cli_json(capfd, "baseline", run.id, "seeds=1")
    whole = islands.baseline(run.id, {"tracking": "none"}, seeds=2)
    assert islands.resume(first["id"], seeds=2).runs.fingerprint.equals(whole.runs.fingerprint)
