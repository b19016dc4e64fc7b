"""Different problems are never taken for the same one, nor the same one for another."""

import functools
import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, cli_json, refusal, write

import islands

pytestmark = pytest.mark.usefixtures("blank_store")
LINE = [(-10, 10)]
SMALL = {"runtime": "local", "islands": 1, "algorithm": "de"}
FUNCTION = SMALL | {"problem": "function", "problem.space": LINE, "stop.evaluations": 100}


def closure(floor):
    return lambda x: floor + x[0] ** 2


def raised(floor, x):
    return floor + x[0] ** 2


class Model:
    def __init__(self, floor):
        self.floor, self.calls = floor, 0

    def __call__(self, x):
        self.calls += 1
        return self.floor + x[0] ** 2


MAKERS = {
    "closure": closure,
    "partial": lambda floor: functools.partial(raised, floor),
    "object": Model,
    "method": lambda floor: Model(floor).__call__,
}


@pytest.mark.parametrize("kind", MAKERS)
def test_a_sweep_over_functions_of_one_name_runs_each(kind):
    functions = [MAKERS[kind](floor) for floor in (0, 100, 200)]
    sweep = islands.sweep(FUNCTION | QUICK, {"problem.target": functions}, seeds=1)
    assert sweep.runs.best_value.round().tolist() == [0, 100, 200]
    assert sweep.runs["problem.target"].nunique() == 3 == sweep.verdict.count("problem=function")


def test_a_sweep_over_closures_resumes_with_them():
    limits = [lambda x, least=least: least - x[0] for least in (1, 2)]
    config = FUNCTION | {"problem.target": closure(0), "stop.evaluations": 600}
    first = islands.sweep(config, {"problem.constraints": [[g] for g in limits]}, seeds=1)
    with pytest.raises(islands.BadInput, match="objective=f"):
        islands.resume(first.id, seeds=2)
    with pytest.raises(islands.BadInput, match="has changed"):
        islands.resume(first.id, seeds=2, objective=closure(0), constraints=limits[::-1])
    more = islands.resume(first.id, seeds=2, objective=closure(0), constraints=limits)
    assert more.runs.best_value.round().tolist() == [1, 4, 1, 4]


def test_sweeps_of_an_edited_function_are_not_ranked_together(capfd):
    def sweep(source, population):
        write("sim.py", source)
        config = FUNCTION | {"problem.target": "sim.py:loss"}
        return islands.sweep(config, {"population": [population]}, seeds=4).id

    source = "def loss(x):\n    return x[0] ** 2\n"
    first, edited = sweep(source, 8), sweep(source.replace("** 2", "** 2 + 100"), 12)
    both = cli_json(capfd, "compare", first, edited)
    assert both["leader"] is None and "Worse" not in both["verdict"]
    assert "the objective changed" in both["verdict"]
    same = sweep(f"# Only the rest of the file differs.\n{source}def other(x): ...", 12)
    assert islands.compare(first, same).leader is not None


def test_runs_on_other_data_are_not_ranked_together():
    ids = [islands.run(FUNCTION | {"problem.target": closure(floor)}).id for floor in (0, 100, 0)]
    verdict = islands.compare(*ids)
    assert len(verdict.runs) == 2 and "`floor` changed" in verdict.verdict


DATA = {}
EDITS = {
    "data frame": (
        lambda x: ((DATA["frame"].y - x[0]) ** 2).sum(),
        "frame",
        pd.DataFrame({"y": [9]}),
    ),
    "dict": (lambda x: (DATA["centre"] - x[0]) ** 2, "centre", 9),
    "file": (lambda x: (float(Path("centre").read_text()) - x[0]) ** 2, None, None),
}


@pytest.mark.parametrize("kind", EDITS)
@pytest.mark.parametrize("is_sweep", [False, True])
def test_a_resume_after_the_data_changed_is_refused(kind, is_sweep):
    objective, name, edited = EDITS[kind]
    DATA.update(frame=pd.DataFrame({"y": [3]}), centre=3)
    write("centre", "3")
    config = FUNCTION | {"problem.target": objective}
    first = islands.sweep(config, seeds=1) if is_sweep else islands.run(config)
    DATA.update({name: edited}) if name else write("centre", "9")
    with pytest.raises(islands.BadInput, match=r"has changed.*and now gives"):
        islands.resume(first.id, {"stop.evaluations": 200}, objective=objective)
    assert islands.load(first.id) == first


def test_data_that_a_program_or_a_worker_reads_is_checked_too(tmp_path, capfd):
    write("sim.py", f"def loss(x):\n    return x[0] + float(open('{tmp_path}/offset').read())")
    write("offset", "3")
    function = ["problem=function", "problem.target=sim.py:loss", "problem.space=[[0,1]]"]
    program = ["problem=program", f"problem.command=head -c 9 {tmp_path}/{{name}}"]
    program += ["problem.space.name={choices:[offset]}", "runtime=local"]
    ids = [cli_json(capfd, "run", *own, "stop.evaluations=50")["id"] for own in (function, program)]
    write("offset", "4")
    for id in ids:
        assert "and now gives 4" in refusal(capfd, "resume", id, "stop.evaluations=99")


def test_a_resume_after_a_keyword_only_default_changed_is_refused():
    def version(default):
        names = {}
        exec(f"def loss(x, *, centre={default}): return (x[0] - centre) ** 2", names)
        return names["loss"]

    first = islands.run(FUNCTION | {"problem.target": version(3)})
    with pytest.raises(islands.BadInput, match="the objective has changed"):
        islands.resume(first.id, {"stop.evaluations": 200}, objective=version(9))
    assert islands.resume(first.id, {"stop.evaluations": 200}, objective=version(3))


@pytest.mark.parametrize("how", ["slice", "out", "helper"])
def test_an_objective_with_a_scratch_array_resumes_in_the_same_process(how):
    sliced, given, copied = np.zeros((3, 1))
    objective = {
        "slice": lambda x: (sliced.__setitem__(slice(None), x), sliced[0] ** 2)[1],
        "out": lambda x: np.multiply(x, x, out=given)[0],
        "helper": lambda x: (np.copyto(copied, x), copied[0] ** 2)[1],
    }[how]
    config = FUNCTION | {"problem.target": objective}
    resumed = islands.resume(islands.run(config).id, {"stop.evaluations": 200}, objective=objective)
    assert (
        resumed.fingerprint == islands.run(config | QUICK | {"stop.evaluations": 200}).fingerprint
    )


@pytest.mark.parametrize("noise", ["normal", "seldom", "heavy", "failures"])
def test_a_noisy_objective_resumes_unless_its_data_has_changed(noise):
    rng, calls, centre = np.random.default_rng(0), itertools.count(), np.array([3.0])
    draw = {
        "normal": rng.normal,
        "seldom": lambda: -50 * (rng.random() < 0.03),
        "heavy": rng.standard_cauchy,
        "failures": lambda: 0 if next(calls) % 2 else 1 / 0,
    }[noise]

    scratch = np.zeros(1)

    def objective(x):
        np.subtract(x, centre, scratch)
        return scratch[0] ** 2 + draw()

    id = islands.run(FUNCTION | {"problem.target": objective}).id
    for budget in (200, 300, 400):
        assert islands.resume(id, {"stop.evaluations": budget}, objective=objective).id == id
    centre += 1
    with pytest.raises(islands.BadInput, match="`centre` has changed"):
        islands.resume(id, {"stop.evaluations": 500}, objective=objective)


def test_a_closure_over_a_name_that_is_not_assigned_yet_runs():
    def objective(x):
        return x[0] if x[0] < 99 else result

    result = islands.minimize(objective, LINE, evaluations=300, config=QUICK)
    assert result.best_value < -9


def test_a_number_from_the_environment_cannot_change_in_a_resume(monkeypatch, capfd):
    monkeypatch.setenv("RATE", "0.1")
    id = cli_json(capfd, "run", "mutation.rate=${oc.env:RATE}", "runtime=local")["id"]
    monkeypatch.setenv("RATE", "0.2")
    assert "the value of mutation.rate has changed" in refusal(capfd, "resume", id)


def test_an_objective_that_makes_its_model_at_the_first_call_resumes_in_the_same_process():
    model = None

    def load():
        nonlocal model
        model = model or Model(1)

    def objective(x):
        load()
        return model(x)

    id = islands.run(FUNCTION | {"problem.target": objective}).id
    assert islands.resume(id, {"stop.evaluations": 200}, objective=objective).evaluations == 200
