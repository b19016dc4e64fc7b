"""Work that is killed or extended, and goes on in a new process, equals the unbroken work."""

import itertools
import json
import random
import signal
import sys

import pytest
from helpers import Started, children_of, mlflow_client, write

import islands

pytestmark = pytest.mark.usefixtures("blank_store")
FILES = {
    "sim.py": "def loss(x):\n    return float(x @ x)\ndef wall(x):\n    return 0.3 - x[0]\n"
    "def named(rate, depth, kind):\n    return rate + abs(depth - 3) + len(kind)\n"
    "def pair(x):\n    return x[0], 1 - x[0] + x[1] ** 2\n",
    "t.csv": "t;y\n1;2,9\n2;5,2\n3;6,8\n4;9,5\n",
    "conf/mutation/gentle.yaml": "defaults: [gaussian, _self_]\nradius: 0.07",
}
NAMED = {"rate": {"low": 0.01, "high": 1, "log": True}, "kind": {"choices": ["a", "bb"]}}
NAMED |= {"depth": {"low": 1, "high": 6, "integer": True}}
FUNCTION = {"problem": "function", "problem.space": [[-1, 2], [-3, 1]]}
PROBLEMS = [
    {"problem": "sphere", "problem.dimension": 3},
    {"problem": "rosenbrock", "problem.dimension": 4, "initial": [[0, 1, 2, 3]]},
    FUNCTION | {"problem.target": "sim.py:loss", "problem.constraints": "sim.py:wall"},
    FUNCTION | {"problem.target": "sim.py:named", "problem.space": NAMED, "problem.maximize": True},
    {
        "problem": "fit",
        "problem.data": "t.csv",
        "problem.model": "y ~ a+b*t",
        "problem.loss": "huber",
    },
]
SEARCHES = [
    {"algorithm": "de", "algorithm.F": 0.6, "algorithm.CR": 0.3},
    {"algorithm": "pso", "algorithm.top_speed": 0.2},
    {"algorithm": "cmaes", "algorithm.sigma": 0.1},
    {"mutation": "gentle", "mutation.rate": 0.4, "selection": "rank", "selection.pressure": 1.5},
    {"algorithm": "de", "island.1.algorithm": "generational", "island.1.mutation.rate": 0.7},
]
PAIRS = [
    {"problem.text": "A, b", "mutation.radius": 3, "stop.target": None},
    {"problem": "trap", "problem.dimension": 24, "problem.block": 6, "crossover.points": 3},
    FUNCTION | {"problem.target": "sim.py:pair", "problem.objectives": 2, "crossover.eta": 5},
]
TOPOLOGIES = [{"topology": "star"}, {"topology": "random", "topology.degree": 2}, {}]
GRIDS = [{"population": [8, 11]}, {"migration.every": [2, 5]}, {"migration.lag": [0, 2]}]
LAUNCHER = """
import json, os, sys
import islands
from islands.cli.main import main
from islands.runtime import run_loop
from islands.storage.recorder import Recorder

way, call, saves = json.loads(sys.argv[1])
if saves:  # it dies right after that many checkpoints, which then fall within the runs
    run_loop.FIRST_SLICE_SECONDS = run_loop.SLICE_SECONDS = 2e-4
    left, checkpoint = iter(range(saves - 1)), Recorder.checkpoint
    def dying(*arguments):
        checkpoint(*arguments)
        if next(left, None) is None:
            os.kill(os.getpid(), 9)
    Recorder.checkpoint = dying
if way == "command line":
    sys.exit(main(call))
getattr(islands, call[0])(*call[1], **call[2])
"""


def drawn(rng, kind, has_fixed_budget):
    config = rng.choice(PAIRS) if rng.random() < 0.25 else None
    # The schedule of `auto` keeps its first budget, so it cannot equal a run with a larger one.
    searches = SEARCHES + [{"algorithm": "auto", "algorithm.reallocate": False}] * has_fixed_budget
    config = (config or rng.choice(PROBLEMS) | rng.choice(searches)) | rng.choice(TOPOLOGIES)
    config |= {"seed": rng.randrange(1, 99), "islands": rng.choice([2, 3])}
    config |= {"population": rng.randrange(6, 15), "migration.size": 2}
    config |= {"migration.every": rng.choice([1, 3]), "stop.evaluations": rng.randrange(900, 1500)}
    config |= {"runtime": "local", "checkpoint.every": 1e-4}
    grid = {} if kind == "run" else rng.choice(GRIDS)
    counts = {"run": {}, "sweep": {"seeds": 2}, "tune": {"trials": 2, "seeds": 2, "confirm": 2}}
    return {key: value for key, value in config.items() if key not in grid}, grid, counts[kind]


def typed(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{typed(inner)}" for key, inner in value.items()) + "}"
    return (
        f"'{value}'"
        if isinstance(value, str) and "," in value
        else json.dumps(value).replace('"', "")
    )


def start(way, kind, config, grid, counts):
    if way == "python":
        return [kind, [config, grid] if grid else [config], counts | {"config_dir": "conf"}]
    arguments = [f"{key}={typed(value)}" for key, value in (config | counts).items()]
    arguments += [f"{key}={','.join(map(typed, values))}" for key, values in grid.items()]
    return [kind, "--config-dir=conf", *arguments]


def launch(way, call, saves=0):
    with Started(
        "launcher.py", json.dumps([way, call, saves]), program=[sys.executable]
    ) as command:
        assert command.process.wait() == (-signal.SIGKILL if saves else 0), command.output


def record_of(id):
    """The params, with any larger limit in its place, and the fingerprint of each run."""
    client, found = mlflow_client(), islands.load(id)
    ids = found.runs.id if hasattr(found, "runs") else [id]
    records = []
    for run in map(client.get_run, ids):
        tags = {name.removeprefix("islands."): value for name, value in run.data.tags.items()}
        params = {key: tags.get(key, value) for key, value in run.data.params.items()}
        own = sorted(
            sorted(child.data.params.items()) for child in children_of(client, run.info.run_id)
        )
        records.append((params, own, tags["fingerprint"]))
    return records


def cases():
    """Every combination twice. Each kind has one in the quick suite."""
    ways, faults = ["command line", "python"], ["killed", "extended"]
    combinations = itertools.product(range(2), ["run", "sweep", "tune"], ways, faults)
    for seed, (_, kind, way, fault) in enumerate(combinations):
        marks = [] if seed in (2, 5, 11) else [pytest.mark.slow]
        yield pytest.param(seed, kind, way, fault, marks=marks)


@pytest.mark.parametrize(("seed", "kind", "way", "fault"), list(cases()))
def test_a_drawn_config(seed, kind, way, fault):
    for name, text in (FILES | {"launcher.py": LAUNCHER}).items():
        write(name, text)
    rng = random.Random(seed)
    grows = rng.choice(
        {"run": [], "sweep": ["seeds"], "tune": ["seeds", "confirm"]}[kind] + ["stop"]
    )
    config, grid, counts = drawn(rng, kind, has_fixed_budget=fault == "killed" or grows != "stop")
    name, arguments, options = start("python", kind, config, grid, counts)
    unbroken = getattr(islands, name)(*arguments, **options)

    more, saves = {}, 0
    if fault == "killed":
        saves = rng.randrange(1, 3 if kind == "run" else 12)
    elif grows == "stop":
        more = {"stop.evaluations": config["stop.evaluations"]}
        config = config | {"stop.evaluations": rng.randrange(20, 800)}
    else:
        more, counts = {grows: counts[grows]}, counts | {grows: 1}
    launch(way, start(way, kind, config, grid, counts), saves)
    resume = ["resume", "last", *(f"{key}={value}" for key, value in more.items())]
    launch(way, resume if way == "command line" else ["resume", ["last", more], {}])

    resumed = islands.load("last")
    assert resumed.id != unbroken.id and record_of(resumed.id) == record_of(unbroken.id)
