"""Usage: make chaos [TRIALS=N]

Kills actors, nodes, drivers and the MLflow server at seeded moments. Every trial must end with the
records of the unbroken run. Trials go on side by side, so each also suffers the others' faults.
"""

import collections
import contextlib
import functools
import json
import os
import random
import shutil
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from helpers import COMMAND, Started, mlflow_client, write
from hosts import cluster_environment, mlflow_server, ray_node

from islands.tracking.store import Store

SERVER, HEAD = "http://127.0.0.1:5000", "127.0.0.1:6379"
SIM = "import time\ndef loss(x):\n    time.sleep(0.004)\n    return float(x @ x)\n"
JOBS = [
    "run problem=rastrigin islands=3 population=300 stop.evaluations=3000001 migration.every=20",
    "run islands=3 topology=random migration.lag=2 stop.target=null stop.generations=6000",
    "run problem=function problem.target=sim.py:loss problem.space=[[-1,1],[-1,1]] islands=2 "
    "population=10 migration.every=3 stop.evaluations=600",
    "sweep problem=sphere islands=2 algorithm.F=0.8,0.9 seeds=2 stop.generations=3000",
]
FAULTS = ["actor", "driver", "node", "server", "sigterm"]


class Cluster:
    def __init__(self):
        self.env, self._restarts = cluster_environment(), {}
        self._server = functools.partial(
            mlflow_server, self.env, f"sqlite:///{Path.cwd()}/server.db", Path("files").absolute()
        )
        self._node = functools.partial(ray_node, self.env, "127.0.0.1", 3, HEAD)
        self.parts = {"head": ray_node(self.env, "127.0.0.1", 0)}
        self.parts |= {"server": self._server(), 0: self._node(), 1: self._node()}
        self.locks = collections.defaultdict(threading.RLock)

    def restart(self, part, pause):
        with self.locks[part]:
            self.parts[part].__exit__()
            time.sleep(pause)
            self.parts[part] = self._server() if part == "server" else self._node()

    def kill_actor(self, rng):
        actors = []
        for process in self.parts[0].family() + self.parts[1].family():
            with contextlib.suppress(psutil.Error):
                actors += [process] * ("IslandsActor" in " ".join(process.cmdline()))
        with contextlib.suppress(psutil.Error, IndexError):
            rng.choice(actors).kill()
            return True
        return False

    def close(self):
        for part in self.parts.values():
            part.__exit__()
        shutil.rmtree(self.env["HOME"], ignore_errors=True)


def start(cluster, folder, *arguments):
    return Started(*arguments, program=["env", "-C", str(folder), *COMMAND], env=cluster.env)


def newest_checkpoint(folder):
    paths = folder.glob(".islands/*/checkpoint-????????")
    return max((int(path.name[-8:]) for path in paths), default=0)


def has_reached(folder, checkpoint):
    """A run that ends before that checkpoint gets its fault while it is being delivered."""
    states = [json.loads(p.read_text())["state"] for p in folder.glob(".islands/*/status.json")]
    return states and (newest_checkpoint(folder) >= checkpoint or "finished" in states)


def records(experiment):
    """All that MLflow holds of an experiment, less ids and timings."""
    client, store = mlflow_client(SERVER), Store(SERVER)
    runs = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
    names, found = {run.info.run_id: run.info.run_name for run in runs}, []
    for run in runs:
        id, tags = run.info.run_id, run.data.tags
        curves = {
            key: sorted((point.step, point.value) for point in client.get_metric_history(id, key))
            for key in sorted(run.data.metrics)
            if not key.startswith("seconds")
        }
        tables = []
        if tags["islands.level"] == "run":
            entry = store.find(id)
            tables = [store.read_table(entry, n).to_json() for n in ("history", "migrations")]
        place = names.get(tags.get("mlflow.parentRunId")), run.info.run_name, run.info.status
        files = sorted(artifact.path for artifact in client.list_artifacts(id))
        found.append(json.dumps([place, tags.get("islands.fingerprint"), files, curves, tables]))
    return sorted(found)


def prepared(name):
    return write(f"{name}/sim.py", SIM).parent.absolute(), [
        f"tracking.uri={SERVER}",
        f"tracking.experiment={name}",
    ]


def unbroken(cluster, number):
    folder, tracking = prepared(f"unbroken{number}")
    with start(cluster, folder, *JOBS[number].split(), *tracking, "runtime=local") as command:
        assert command.process.wait() == 0, command.output
    return records(folder.name)


def trial(cluster, expected, number):
    rng, (folder, tracking) = random.Random(number), prepared(f"trial{number}")
    job = number % len(JOBS)
    runtime = [f"runtime.address={HEAD}", "runtime.actors=2", "checkpoint.every=0.1"]
    command, landed = start(cluster, folder, *JOBS[job].split(), *tracking, *runtime), []
    for fault in [FAULTS[number % len(FAULTS)], *rng.sample(FAULTS, rng.random() < 0.15)]:
        moment = newest_checkpoint(folder) + rng.choice([0, 1, 1, 2, 2, 3, 4, 6])
        while command.process.poll() is None and not has_reached(folder, moment):
            time.sleep(0.01)
        time.sleep(rng.uniform(0, 0.1))
        while fault == "actor" and command.process.poll() is None and not cluster.kill_actor(rng):
            time.sleep(0.1)
        if command.process.poll() is not None:
            break
        if fault in ("driver", "sigterm"):
            command.process.send_signal(signal.SIGKILL if fault == "driver" else signal.SIGTERM)
            command.process.wait()
            command = start(cluster, folder, "resume", "last")
        elif fault != "actor":
            cluster.restart(rng.randrange(2) if fault == "node" else fault, rng.uniform(0, 1))
        landed.append(fault)
    assert command.process.wait(300) == 0, f"trial {number}: {command.output}"
    with cluster.locks["server"]:
        receipts = [json.loads(path.read_text()) for path in folder.glob(".islands/*/receipt.json")]
        if "islands sync" in command.output or not receipts:
            synced = start(cluster, folder, "sync")
            assert synced.process.wait() == 0, synced.output
        assert records(folder.name) == expected[job], f"trial {number} differs"
    print(f"trial {number}: {' '.join(landed) or 'no fault of its own landed'}", flush=True)
    return landed


def main(trials):
    assert set(psutil.net_if_addrs()) == {"lo"}, "`ray start` listens everywhere: use `make chaos`"
    os.chdir(tempfile.mkdtemp(prefix="chaos"))
    with contextlib.closing(Cluster()) as cluster, ThreadPoolExecutor(3) as threads:
        jobs = range(min(trials, len(JOBS)))
        expected = list(threads.map(functools.partial(unbroken, cluster), jobs))
        outcomes = list(threads.map(functools.partial(trial, cluster, expected), range(trials)))
    faults = collections.Counter(fault for landed in outcomes for fault in landed)
    print(f"{trials} trials matched the unbroken runs, through the faults {dict(faults)}")
    shutil.rmtree(Path.cwd())


if __name__ == "__main__":
    main(int(sys.argv[1]))
