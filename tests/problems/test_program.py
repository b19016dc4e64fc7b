import signal
from pathlib import Path

import psutil
import pytest
from helpers import QUICK, Started, wait_for, write

import islands

pytestmark = pytest.mark.usefixtures("blank_store")
X = {"x": [0, 1]}


def script(text):
    write("sim", f"#!/bin/sh\n{text}\n").chmod(0o755)


def run(command, space=X, **config):
    program = {"problem": "program", "problem.command": command, "problem.space": space}
    return islands.run(QUICK | program | {"stop.evaluations": 60} | config)


def test_a_choice_reaches_the_program_as_one_argument(tmp_path):
    choice = f"a b; $(touch {tmp_path}/x) '{{n}}'"
    script('printf "[%s]" "$@"; echo; echo $#; echo')
    result = run("./sim {c} --n={n} {{n}}", {"c": {"choices": [choice]}, "n": islands.Int(3, 3)})
    assert result.best_value == 3 and result.best_output.startswith(f"[{choice}][--n=3][{{n}}]")
    assert not Path("x").exists()


def test_evaluations_share_no_files_on_ray():
    write("in put.json.template", '{"x": {x}}')
    write("out.txt", "old\n")
    script(
        'tr -cd 0-9.e- < "in put.json" >> "$1"; sleep 0.01; test $(wc -l <"$1") = 1 && tail -1 "$1"'
    )
    result = run("./sim out.txt", runtime="ray", **{"problem.templates": ["in put.json.template"]})
    expected = islands.minimize(lambda x: x, X, evaluations=60, config=QUICK | {"population": 10})
    assert result.fingerprint == expected.fingerprint and Path("out.txt").read_text() == "old\n"


@pytest.mark.parametrize(("noisy", "calls"), [(False, 4), (True, 60)])
def test_a_point_is_paid_for_once_unless_the_program_is_noisy(tmp_path, noisy, calls):
    script(f'echo "$1" | tee -a {tmp_path}/calls')
    result = run("./sim {n}", {"n": islands.Int(1, 4)}, **{"problem.noisy": noisy})
    assert (len(Path("calls").read_text().split()), result.evaluations) == (calls, 60)
    assert result.best_output == "1\n"


def test_failures_keep_their_output_and_a_time_out_kills_the_children(tmp_path):
    cases = {
        "exit": "echo 1; echo out of licences >&2; exit 3",
        "words": "echo done",
        "nan": "echo nan",
        "signal": "kill -SEGV $$",
        "hang": f"echo stuck here; sleep 600 & echo $! > {tmp_path}/pid; wait",
        "fine": "echo 5",
    }
    script("case $1 in " + " ".join(f"{name}) {code};;" for name, code in cases.items()) + " esac")
    result = run("./sim {c}", {"c": {"choices": list(cases)}}, **{"evaluation.timeout": 1})
    first = {f["point"]["c"]: f for f in result.first_failures if "already" not in f["message"]}
    assert {name: failure["kind"] for name, failure in first.items()} == {
        "exit": "exception",
        "words": "exception",
        "nan": "not_finite",
        "signal": "crash",
        "hang": "timeout",
    }
    assert "out of licences" in first["exit"]["message"] and "stuck" in first["hang"]["message"]
    pid = int(Path("pid").read_text())
    wait_for(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie", 5)
    assert result.best_value == 5


@pytest.mark.parametrize(
    ("command", "config", "message"),
    [
        ("echo {x}", {"stop.evaluations": None}, "Nothing would stop"),
        ("./missing {x}", {}, "cannot be run"),
        ("echo {y}", {}, "not in problem.space"),
        ("echo 1", {}, "nor a template holds {x}"),
        ("echo {x} | tail", {}, "not run by a shell"),
        ("echo '{x}", {}, "cannot be split"),
        ("echo {x}", {"problem.templates": ["gone"]}, "no file gone"),
    ],
)
def test_bad_input(command, config, message):
    with pytest.raises(islands.BadInput, match=message):
        run(command, **config)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_running_program_ends_with_the_command_and_leaves_no_folder(tmp_path, number):
    script(f"pwd >> {tmp_path}/started; sleep 600")
    problem = ["problem=program", "problem.command=./sim {x}", "problem.space.x=[0,1]"]
    with Started("run", *problem, "stop.evaluations=9", "tracking=none") as command:
        wait_for(Path("started").exists)
        command.process.send_signal(number)
        command.process.wait()
        wait_for(lambda: "name='sleep'" not in str(command.family()), seconds=15)
        folder = Path(Path("started").read_text().splitlines()[0])
        wait_for(lambda: not folder.exists(), seconds=5)
