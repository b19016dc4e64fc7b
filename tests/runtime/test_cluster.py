"""A head and two workers as separate hosts, with no route to anywhere else."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from helpers import COMMAND, Started, wait_for, without_network, write
from hosts import cluster_environment, mlflow_server, ray_node

import islands

HEAD = "10.77.0.1"
SIM = """
import socket, time
from pathlib import Path

def loss(x):
    import helper
    if socket.gethostname().startswith("worker"):
        assert not Path({folder!r}, "sim.py").exists(), "the folder should be hidden"
        Path({seen!r}, socket.gethostname()).touch()
        time.sleep(0.01)
    return helper.distance(x, float(Path("data/centre.txt").read_text()))
"""
PROBLEM = ["problem=function", "problem.target=sim.py:loss", "problem.files=[data]"]
PROBLEM += ["problem.space=[[-1,1],[-1,1]]", "islands=2", "algorithm=de"]


def test_a_short_fault_campaign():
    script = Path(__file__).parents[1] / "chaos.py"
    with Started("3", program=[*without_network(), sys.executable, script]) as campaign:
        assert campaign.process.wait() == 0, campaign.output


def ip(command):
    subprocess.run(["ip", *command.split()], check=True)


@contextlib.contextmanager
def hosts():
    """The names of three network namespaces, joined by a bridge in the first."""
    names = [f"islands{os.getpid()}-{number}" for number in range(3)]
    with contextlib.ExitStack() as stack:
        for name in names:
            ip(f"netns add {name}")
            stack.callback(ip, f"netns delete {name}")
            ip(f"-n {name} link set lo up")
        ip(f"-n {names[0]} link add eth0 type bridge")
        for number, name in enumerate(names):
            if number:
                ip(f"-n {names[0]} link add port{number} type veth peer name eth0 netns {name}")
                ip(f"-n {names[0]} link set port{number} master eth0 up")
            ip(f"-n {name} address add 10.77.0.{number + 1}/24 dev eth0")
            ip(f"-n {name} link set eth0 up")
        yield names


@contextlib.contextmanager
def postgresql(on_host):
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    as_postgres = [*on_host, "runuser", "-u", "postgres", "--"]
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        shutil.chown(folder, "postgres")
        initdb = [*as_postgres, programs / "initdb", "-A", "trust", folder]
        subprocess.run(initdb, check=True, capture_output=True, cwd=folder)
        with Started(
            "-D", folder, "-k", folder, program=[*as_postgres, programs / "postgres"]
        ) as db:
            wait_for(lambda: "ready to accept" in db.output)
            yield "postgresql+psycopg2://postgres@127.0.0.1/postgres"


@pytest.mark.cluster
def test_a_users_module_and_a_sweep_survive_the_loss_of_a_worker(tmp_path, monkeypatch):
    folder, seen, env = tmp_path / "project", tmp_path / "seen", cluster_environment()
    seen.mkdir()
    write(folder / "sim.py", SIM.format(folder=str(folder), seen=str(seen)))
    write(folder / "helper.py", "def distance(x, c):\n    return float((x - c) @ (x - c))")
    write(folder / "data/centre.txt", "0.25")
    write(folder / "sim.sh", "#!/bin/sh\ncat data/centre.txt").chmod(0o755)

    with contextlib.ExitStack() as stack:
        stack.callback(shutil.rmtree, env["HOME"], ignore_errors=True)
        names = stack.enter_context(hosts())
        on_head = ["ip", "netns", "exec", names[0]]
        store = stack.enter_context(postgresql(on_head))
        stack.enter_context(mlflow_server(env, store, tmp_path / "artifacts", on_head))
        stack.enter_context(ray_node(env, HEAD, 0, prefix=on_head))

        def worker(number):
            hide = f"mount -t tmpfs none {folder} && mount -t tmpfs none {env['HOME']}/t"
            prefix = ["ip", "netns", "exec", names[number], "unshare", "-mu", "sh", "-c"]
            prefix += [f'{hide} && hostname worker{number} && exec "$@"', "sh"]
            node = ray_node(env, f"10.77.0.{number + 1}", 1, f"{HEAD}:6379", prefix)
            return stack.enter_context(node)

        def start(*arguments, token=env["RAY_AUTH_TOKEN"]):
            own = env | {"MLFLOW_TRACKING_URI": "http://127.0.0.1:5000", "RAY_AUTH_TOKEN": token}
            program = [*on_head, "env", "-C", folder, *COMMAND]
            return stack.enter_context(Started(*arguments, "--json", program=program, env=own))

        def answer(command):
            assert command.process.wait(180) == 0, command.output
            return json.loads(command.output.splitlines()[-1])

        joined = f"runtime.address={HEAD}:6379"
        worker(1)
        direct = f"tracking.uri={store.replace('+psycopg2', '')}"
        in_database = answer(start("run", "runtime=local", direct, "tracking.experiment=direct"))
        assert answer(start("show", "last", direct)) == in_database
        assert start("run", joined, token="wrong").process.wait() == 2

        running = start("run", *PROBLEM, joined, "stop.evaluations=3000")
        wait_for((seen / "worker1").exists)
        second = worker(2)
        wait_for((seen / "worker2").exists)  # a node that joins is used
        second.__exit__()
        run = answer(running)

        second = worker(2)
        (seen / "worker2").unlink()
        grid = ["algorithm.F=0.5,0.9", "seeds=3", "stop.evaluations=400"]
        sweeping = start("sweep", *PROBLEM, joined, *grid)
        wait_for((seen / "worker2").exists)
        second.__exit__()
        sweep = answer(sweeping)
        assert answer(start("compare", sweep["id"]))["runs"] == sweep["runs"]
        assert answer(start("show", run["id"])) == run

        program = ["problem=program", "problem.command=./sim.sh {x}", "problem.space.x=[0,1]"]
        program += ["problem.files=[data]", "stop.evaluations=20"]
        assert answer(start("run", *program, joined))["best_value"] == 0.25

    monkeypatch.chdir(folder)
    config = {
        "problem": "function",
        "problem.target": "sim.py:loss",
        "islands": 2,
        "algorithm": "de",
    }
    config |= {"problem.space": [[-1, 1]] * 2, "runtime": "local", "tracking": "none"}
    assert islands.run(config | {"stop.evaluations": 3000}).fingerprint == run["fingerprint"]
    alone = islands.sweep(config | {"stop.evaluations": 400}, {"algorithm.F": [0.5, 0.9]}, seeds=3)
    assert list(alone.runs.fingerprint) == [row["fingerprint"] for row in sweep["runs"]]
    stored = b"".join(p.read_bytes() for p in folder.rglob("*") if p.is_file())
    assert env["RAY_AUTH_TOKEN"].encode() not in stored
