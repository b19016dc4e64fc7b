"""The library leaves the calling program as it found it. Each test is such a program."""

import shutil

import pytest
from helpers import COMMAND, Started, python, without_network, write
from hosts import cluster_environment

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("blank_store")]
POOL = """
import multiprocessing, signal, time

OFFSET = 0

def start(offset):
    global OFFSET
    OFFSET = offset

def part(value):
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    return (value - OFFSET) ** 2

def loss(x):
    with multiprocessing.Pool(2, start, [0.25]) as pool:
        pool.apply_async(time.sleep, [600])  # so that a worker has to be terminated
        return sum(pool.map(part, x.tolist()))

if __name__ == "__main__":
    import islands, sys
    config = {"runtime": sys.argv[1], "tracking": "none", "initial": [[0.25, 0.25]]}
    result = islands.minimize(loss, [(0, 1)] * 2, evaluations=12, config=config)
    print("best", result.best_value, "failures", result.failures)
"""


@pytest.fixture
def own_ray():
    """The environment for a program that starts Ray itself."""
    env = cluster_environment()
    yield env | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    shutil.rmtree(env["HOME"], ignore_errors=True)


@pytest.mark.parametrize("runtime", ["local", "ray"])
def test_an_objective_may_use_a_pool_of_processes(runtime):
    assert "best 0.0 failures 0" in python(POOL, runtime, seconds=90)
    write("sim.py", POOL)
    problem = ["problem=function", "problem.target=sim.py:loss", "problem.space=[[0,1]]"]
    with Started("run", *problem, "stop.evaluations=9", f"runtime={runtime}") as command:
        assert command.process.wait(90) == 0 and "failed" not in command.output, command.output


def test_a_hydra_application_keeps_its_schemas_and_its_state():
    script = """
        from dataclasses import dataclass
        import hydra, islands
        from hydra.core.config_store import ConfigStore
        from hydra.core.utils import JobRuntime

        @dataclass
        class Config:
            answer: int = 42

        ConfigStore.instance().store(name="config", node=Config)
        ConfigStore.instance().store(group="problem", name="sphere", node=Config)

        @hydra.main(config_name="config", version_base="1.2")
        def main(config):
            result = islands.run({"problem": "sphere", "runtime": "local", "tracking": "none"})
            state = JobRuntime().get("name"), hydra.version.getbase(), hydra.compose("config")
            print(len(result.best), *state)

        main()
    """
    assert "10 script 1.2 {'answer': 42}" in python(script)


def test_the_environment_logging_and_signals_stay_and_the_callers_own_tasks_run(monkeypatch):
    for name in ("MLFLOW_DISABLE_TELEMETRY", "MLFLOW_MODEL_CATALOG_URI"):
        monkeypatch.delenv(name)
    script = """
        import logging, os, signal, islands, ray

        def state():
            starts = ("MLFLOW", "RAY", "XDG", "HOME")
            own = {name: value for name, value in os.environ.items() if name.startswith(starts)}
            return own, list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)))

        before = state()
        islands.load(islands.run({"runtime.cpus": 2, "runtime.actors": 2}).id)
        print("same", state() == before or (before, state()))
        print("logs", logging.getLogger("mlflow").isEnabledFor(logging.WARNING))
        print("task", ray.get(ray.remote(lambda: 42).options(num_cpus=2).remote(), timeout=30))
    """
    assert python(script, prefix=without_network()).split("\n")[-4:] == [
        "same True",
        "logs True",
        "task 42",
        "",
    ]


def test_an_objective_on_the_callers_own_ray_works_in_the_working_folder(own_ray):
    write("data.txt", "0.5")
    script = """
        import os, pathlib, ray, islands
        ray.init(num_cpus=2, include_dashboard=False, object_store_memory=10**8)
        os.environ["LATER"] = "1"

        def loss(x):
            pathlib.Path("written.txt").touch()
            return float(open("data.txt").read()) + float(os.environ["LATER"])

        result = islands.minimize(loss, [(0, 1)], evaluations=99, config={"tracking": "none"})
        print("best", result.best_value, os.path.exists("written.txt"))
        islands.run({"runtime.address": ray.get_runtime_context().gcs_address, "tracking": "none"})
        try:
            islands.run({"runtime.address": "127.0.0.1:1", "tracking": "none"})
        except islands.BadInput as error:
            print(error)
        islands.shutdown()
        print("still up", ray.is_initialized())
    """
    printed = python(script, prefix=without_network(), env=own_ray)
    assert "best 1.5 True" in printed and "has called ray.init()" in printed
    assert "still up True" in printed


def test_the_cluster_may_come_from_the_environment():
    with Started(
        "run", program=[*without_network(), *COMMAND], env={"RAY_ADDRESS": "127.0.0.1:1"}
    ) as run:
        assert run.process.wait() == 2 and "RAY_ADDRESS=127.0.0.1:1" in run.output
