import contextlib
import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
import uuid
from pathlib import Path

import psutil
import pytest

import islands
from islands.algorithms.state import State
from islands.cli.main import main
from islands.config.overrides import flatten, from_arguments
from islands.config.run_config import Composer
from islands.core.rng import Rng

REPOSITORY = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "islands"]
QUICK = {"runtime": "local", "tracking": "none"}


def quick(config=None, **keys):
    """A run in this process, with no record."""
    return islands.run(QUICK | (config or {}) | keys)


def compose(*arguments, config_dir=None):
    return Composer(config_dir).compose(from_arguments(arguments))


def spec_of(config):
    return Composer().compose(flatten(config)).spec


def state_of(genomes, scores, space=None):
    """An algorithm's state that holds this population."""
    rng = Rng(0)
    return State(space, len(genomes), 1000, rng, rng.stream, None, genomes, scores)


def fresh(*arguments, **options):
    """The JSON from a new process."""
    done = subprocess.run([*COMMAND, *arguments, "--json"], capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def cli_json(capfd, *arguments):
    capfd.readouterr()
    status = main([*arguments, "--json"])
    printed = capfd.readouterr()
    assert status == 0, printed.err
    return json.loads(printed.out)


def refusal(capfd, *arguments):
    """The one line that bad input gets."""
    capfd.readouterr()
    assert main(list(arguments)) == 2
    printed = capfd.readouterr()
    assert printed.out == "" and printed.err.count("\n") == 1, printed
    return printed.err


def mlflow_client(uri=None):
    from islands.tracking.client import MlflowClient

    return MlflowClient(uri or f"sqlite:///{Path('mlflow.db').absolute()}")


def children_of(client, run_id):
    experiment = client.get_run(run_id).info.experiment_id
    return list(client.search_runs([experiment], f"tags.mlflow.parentRunId = '{run_id}'"))


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return found


class Started:
    """A command in the background, and every process that descends from it, orphans too."""

    def __init__(self, *arguments, program=COMMAND, env=None):
        self._mark = uuid.uuid4().hex
        self._log = Path(f"{self._mark}.log").absolute()
        env = os.environ | {"ISLANDS_TEST_MARK": self._mark, "SPT_NOENV": "1"} | (env or {})
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*program, *arguments], env=env, stdout=log, stderr=log, start_new_session=True
            )

    @property
    def output(self):
        return self._log.read_text()

    def family(self):
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("ISLANDS_TEST_MARK") == self._mark:
                    found.append(process)
        return found

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.family():
            with contextlib.suppress(psutil.Error):
                process.kill()
        self.process.wait()


def without_network():
    """A command prefix that leaves only loopback, so that a fault cannot reach another host."""
    prefix = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("needs unshare, ip and user namespaces")
    return prefix


def python(script, *arguments, prefix=(), seconds=240, env=None):
    """What a script prints, in a new process. It must succeed, and leaves no process behind."""
    path = write("script.py", textwrap.dedent(script))
    with Started(path, *arguments, program=[*prefix, sys.executable], env=env) as command:
        assert command.process.wait(seconds) == 0, command.output
    return command.output


def contents(folder):
    """Every file below a folder."""
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def read_only(*folders):
    """A command prefix under which these folders cannot be written, even by root."""
    mounts = [
        f"mount --bind '{own}' '{own}' && mount -o remount,ro,bind '{own}'" for own in folders
    ]
    script = " && ".join([*mounts, 'cd "$PWD"', 'exec "$@"'])
    return [*without_network(), "unshare", "-m", "sh", "-c", script, "sh"]
