"""No password, token or value from the environment is stored or printed."""

import io
from pathlib import Path

import pytest
from helpers import cli_json, contents, refusal, write
from omegaconf import OmegaConf

import islands
from islands.cli.main import main
from islands.storage import frames
from islands.tracking.server import free_port

pytestmark = pytest.mark.usefixtures("blank_store")
PROGRAM = ["problem=program", "problem.space.x=[0,1]", "stop.evaluations=12", "runtime=local"]
PROGRAM += ["algorithm=random", "islands=1", "population=4"]


def all_that_is_kept(capfd):
    """What was printed and stored, with compressed frames unpacked."""
    islands.shutdown()
    kept = list(map(str, [capfd.readouterr(), *contents(".").values()]))
    for path in [*Path().glob(".islands/*/checkpoint-*"), *Path().glob(".islands/*/unfinished")]:
        kept.append(str(frames.read(io.BytesIO(path.read_bytes()))))
    return "".join(kept)


@pytest.mark.parametrize(
    "secret", ["postgresql://bob:hunter2@db/x", "--password=hunter2", "--api-key hunter2"]
)
def test_a_secret_in_a_command_is_not_kept_and_is_given_again_to_resume(secret, capfd):
    script = (
        'echo "$@"; echo "${2##*[:=]}" | cut -d@ -f1; case $1 in 0.[0-3]*) exit 1;; esac; echo $1'
    )
    write("sim.sh", script)
    command = f"problem.command=sh sim.sh {{x}} {secret}"
    assert main(["run", *PROGRAM, command]) == 0
    assert "hunter2" not in all_that_is_kept(capfd)
    assert "Give problem.command again" in refusal(capfd, "resume", "last", "stop.evaluations=20")
    assert "Only the secrets" in refusal(capfd, "resume", "last", f"{command} more")
    assert main(["resume", "last", "stop.evaluations=20", command]) == 0
    assert islands.load("last").failures and "hunter2" not in all_that_is_kept(capfd)


def test_nor_in_a_sweep_or_a_choice(capfd):
    write("sim.sh", 'echo "$@"; echo ${#2}')
    commands = [f"'sh sim.sh {{x}} http://bob:{own}@db {{to}}'" for own in ("hunter2", "hunter22")]
    swept = f"problem.command={','.join(commands)}"
    choice = "problem.space.to={choices:['ftp://bob:hunter2@db']}"
    assert main(["sweep", *PROGRAM, swept, choice, "seeds=1"]) == 0
    assert "hunter2" not in all_that_is_kept(capfd)
    assert islands.load("last").runs.best_value.tolist() == [21, 22]


def test_nor_in_the_traceback_of_a_function(capfd):
    def objective(x):
        assert x[0] < 0.5, f"cannot reach postgresql://bob:hunter{2}@db/x"
        return x[0]

    assert islands.minimize(
        objective, [(0, 1)], evaluations=99, config={"runtime": "local"}
    ).failures
    assert "hunter2" not in all_that_is_kept(capfd)


@pytest.mark.parametrize("password", ["hunter2 and more", "123 hunter2", "a@hunter2/b"])
def test_a_password_of_a_store_may_hold_any_character(password, capfd):
    uri = f"http://bob:{password}@127.0.0.1:{free_port(0)}"
    if "/" in password:  # a client would take a part of it for the host
        assert main(["run", f"tracking.uri={uri}", "--cfg=job"]) == 0
    else:
        assert main(["run", f"tracking.uri={uri}", "runtime=local"]) == 0
        assert main(["list", "--uri", uri]) == 0
    assert "hunter2" not in all_that_is_kept(capfd)


@pytest.mark.parametrize(
    "slip",
    [
        ["tracking=http://bob:hunter2@host"],
        ["tracking.url=http://bob:hunter2@host", "runtime=http://bob:hunter2@host"],
        ["tracking.uri=bob:hunter2@host"],
        ["tracking.uri=http://bob:my", "hunter2@host"],
        ["http://bob:hunter2@host"],
        ["seed=http://bob:hunter2" + "x" * 99 + "@host"],
        ["--url=http://bob:hunter2@host"],
    ],
)
def test_a_slip_does_not_print_the_password(slip, capfd):
    with pytest.raises(SystemExit, match="2"):
        raise SystemExit(main(["run", *slip]))
    assert "hunter2" not in all_that_is_kept(capfd)


def test_a_path_from_the_environment_is_shown_as_its_expression(
    capfd, monkeypatch, tmp_path_factory
):
    table = tmp_path_factory.mktemp("hunter2") / "table.csv"
    monkeypatch.setenv("TABLE", str(table))
    fit = ["problem=fit", "problem.data=${oc.env:TABLE}", "problem.model=y ~ a*t", "runtime=local"]
    assert refusal(capfd, "run", *fit).startswith("islands: ${oc.env:TABLE} cannot be read")
    write(table, "t,y\n1,2\n2,4\n")
    assert cli_json(capfd, "run", *fit, "stop.generations=9")["best"] == pytest.approx({"a": 2})
    keys = dict(argument.split("=") for argument in fit)
    assert islands.run(OmegaConf.create(keys | {"stop.generations": 9})).feasible
    assert main(["resume", "last", "stop.generations=12"]) == 0
    assert "hunter2" not in all_that_is_kept(capfd)
