"""Usage: python write_folder.py ARCHIVE [--sweep-only]

Fills the current, empty folder with what the `islands` on the path stores, and packs it. Each
release that changes the stored format adds such an archive, and none is ever written again.
"""

import json
import os
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

FILES = {
    "sim.py": """import os
import time

CALLS = [0]


def loss(x):
    CALLS[0] += 1
    if "KILL_AT" in os.environ:
        time.sleep(0.004)
        if CALLS[0] == int(os.environ["KILL_AT"]):
            time.sleep(8)  # so that MLflow has what was saved
            os.kill(os.getpid(), 9)
    return float(sum((x - 0.5) ** 2) + abs(x[0] * x[1]))
""",
    "conf/mutation/gentle.yaml": "defaults:\n  - gaussian\n  - _self_\nradius: 0.05\n",
}
FUNCTION = "problem=function problem.target=sim.py:loss problem.space=[[-2,2],[-2,2],[-1,3]]"
COMMANDS = {
    "finished": (
        "run --config-dir conf problem=rastrigin problem.dimension=4 mutation=gentle islands=2 "
        "population=12 seed=3 stop.evaluations=600",
        None,
    ),
    "killed": (f"run {FUNCTION} seed=5 stop.evaluations=900 checkpoint.every=0.2", 450),
    "sweep": (
        f"sweep {FUNCTION} islands=2 population=8,12,16 seeds=2 stop.evaluations=300 "
        "checkpoint.every=0.1",
        450,
    ),
    "tuning": (
        "tune problem=sphere problem.dimension=3 islands=1 population=10 stop.evaluations=200 "
        "algorithm.F=interval(0.3,0.9) trials=3 seeds=2 confirm=2",
        None,
    ),
}


def main(archive, names):
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    ids = {}
    for name in names:
        command, kill_at = COMMANDS[name]
        islands = [sys.executable, "-B", "-m", "islands"]
        env = os.environ | ({"KILL_AT": str(kill_at)} if kill_at else {})
        status = subprocess.call([*islands, *command.split(), "runtime=local"], env=env)
        assert status == (-signal.SIGKILL if kill_at else 0)
        ids[name] = json.loads(subprocess.check_output([*islands, "list", "--json"]))[0]["id"]
    Path("ids.json").write_text(json.dumps(ids))
    with tarfile.open(archive, "w:xz") as packed:
        packed.add(".")


if __name__ == "__main__":
    main(sys.argv[1], ["sweep"] if "--sweep-only" in sys.argv else COMMANDS)
