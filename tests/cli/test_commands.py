import os
import pty
import re
import subprocess
import sys
import urllib.request
import zipfile
from pathlib import Path

import pytest
from helpers import COMMAND, REPOSITORY, Started, cli_json, quick, wait_for

import islands
from islands.cli.main import main

TEXT = "EVOLUTION OF STRUCTURE, STEP BY STEP"


def test_a_run_ends_with_the_answer_and_how_to_open_it(capfd):
    assert main(["run", "runtime=local"]) == 0
    printed = capfd.readouterr()
    assert TEXT in printed.out and re.search(r"islands ui [0-9a-f]{8}\n$", printed.out)
    assert "\x1b" not in printed.out + printed.err


def test_json_has_the_documented_keys(capfd):
    result = cli_json(capfd, "run", "runtime=local", "tracking=none")
    keys = """id best best_value generations evaluations generations_to_target evaluations_to_target
        failures stop_reason islands seconds seconds_evolving fingerprint"""
    assert set(keys.split()) <= result.keys()
    assert {"best", "best_value", "evaluations"} <= result["islands"][0].keys()


def test_cfg_job_prints_the_config_and_runs_nothing(capfd):
    assert main(["run", "--cfg", "job", "mutation.rate=0.1"]) == 0
    assert "rate: 0.1" in capfd.readouterr().out and not list(Path().iterdir())


def test_a_terminal_gets_a_line_per_island():
    ours, theirs = pty.openpty()
    line = [*COMMAND, "run", "runtime=local", "tracking=none", "problem.text=[b]é"]
    env = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    subprocess.run(line, stderr=theirs, stdout=subprocess.DEVNULL, env=env, check=True)
    screen = re.sub(r"\x1b\[[0-9;?]*\w", "", os.read(ours, 100_000).decode())
    assert re.search(r"^3 +\d+ +\d+ +\S", screen, re.MULTILINE) and "[b]é" in screen


def test_help_and_import_load_nothing_heavy():
    script = "import sys, islands.cli.main; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "ray", "mlflow", "hydra", "rich"} & set(modules)


@pytest.mark.slow
def test_ui_serves_the_link_and_stops_cleanly():
    islands.run({"runtime": "local"})
    with Started("ui", "--port", "0") as command:
        link = wait_for(lambda: re.search(r"http://127\S+machine_learning", command.output))[0]
        with urllib.request.urlopen(link) as page:
            assert b"MLflow" in page.read()
        command.process.terminate()
        assert command.process.wait() == 0
        wait_for(lambda: not command.family(), seconds=5)


@pytest.mark.slow
def test_the_wheel_runs_on_its_own(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", "dist", REPOSITORY]
    subprocess.run(build, check=True, capture_output=True)
    zipfile.ZipFile(next(Path("dist").glob("*.whl"))).extractall("site")
    script = """
import islands
print(islands.__file__, islands.run({"problem": "trees", "runtime": "local", "tracking": "none"}))
"""
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    assert printed.startswith(str(tmp_path / "site")) and "best_value=215." in printed


def test_a_default_run_loads_none_of_the_other_families():
    # The cache then holds code for other families' types, which a default run must not read.
    quick({"problem": "ant", "stop.generations": 1})
    run = "islands.run(dict(runtime='local', tracking='none'))"
    script = f"import islands, sys; {run}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, check=True, text=True
    ).stdout
    assert "problems.sentence" in loaded
    for unused in ("moocore", "PIL", "islands.gallery", "eax"):
        assert unused not in loaded
