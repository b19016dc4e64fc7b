import sys

import moocore
import numpy as np
import pytest
from helpers import QUICK, cli_json, mlflow_client, quick, refusal, spec_of, write

import islands

pytestmark = pytest.mark.usefixtures("blank_store")
LINE = [(-10, 10)]


def schaffer(x):
    return x[0] ** 2, (x[0] - 2) ** 2


def test_the_front_is_non_dominated_and_its_hypervolume_is_the_value():
    result = quick({"problem": "zdt1", "stop.evaluations": 25_000})
    points = result.front[["f1", "f2"]].to_numpy()
    assert list(result.front) == [f"x{n}" for n in range(1, 31)] + ["f1", "f2"]
    assert len(points) == 100 and moocore.is_nondominated(points).all()
    assert result.best_value == pytest.approx(moocore.hypervolume(points, [1.1, 1.1]))
    assert result.best_value == result.improvements.value.iloc[-1] > 0.865
    assert result.improvements.evaluations.iloc[-1] <= result.evaluations == 25_000
    assert result.history.groupby("island").best_value.is_monotonic_increasing.all()


@pytest.mark.parametrize(
    ("name", "rest", "on_front"),
    [
        ("zdt1", 0, lambda f: f[:, 1] + np.sqrt(f[:, 0])),
        ("zdt2", 0, lambda f: f[:, 1] + f[:, 0] ** 2),
        ("zdt3", 0, lambda f: f[:, 1] + np.sqrt(f[:, 0]) + f[:, 0] * np.sin(10 * np.pi * f[:, 0])),
        ("zdt4", 0, lambda f: f[:, 1] + np.sqrt(f[:, 0])),
        ("zdt6", 0, lambda f: f[:, 1] + f[:, 0] ** 2),
        ("dtlz1", 0.5, lambda f: 2 * f.sum(axis=1)),
        *((f"dtlz{n}", 0.5 * (n < 6), lambda f: (f**2).sum(axis=1)) for n in range(2, 7)),
    ],
)
def test_the_known_optima_lie_on_the_known_fronts(name, rest, on_front):
    problem = spec_of({"problem": name}).problem
    genomes = np.random.default_rng(0).random((9, problem.space.length))
    assert (on_front(problem.evaluate(genomes)) > 1).all()
    genomes[:, problem.objectives - 1 :] = rest
    assert on_front(problem.evaluate(genomes)) == pytest.approx(1)


def test_directions_constraints_and_failures():
    def objective(a):
        if a > 8:
            raise ValueError("too far")
        return a**2, -((a - 2) ** 2)

    config = QUICK | {"problem": "function", "problem.target": objective}
    config |= {"problem.space": {"a": LINE[0]}, "problem.constraints": lambda a: 1 - a}
    result = islands.run(config | {"problem.objectives": 2, "problem.maximize": [False, True]})
    front = result.front
    assert result.failures and front.a.between(1, 2.01).all() and np.ptp(front.a) > 0.98
    assert front.f2.tolist() == pytest.approx((-((front.a - 2) ** 2)).tolist())
    assert result.reference[0] > front.f1.max() and result.reference[1] < front.f2.min()


def test_a_vectorised_function_and_a_pool_give_the_same_run():
    options = {"objectives": 2, "evaluations": 777}
    plain = islands.minimize(schaffer, LINE, config=QUICK, **options)
    for further in ({"vectorized": True}, {"timeout": 60}):
        objective = (lambda rows: schaffer(rows.T)) if "vectorized" in further else schaffer
        other = islands.minimize(objective, LINE, config=QUICK, **options | further)
        assert other.front.to_numpy() == pytest.approx(plain.front.to_numpy())


def test_a_program_prints_its_objectives_and_then_its_constraints():
    write("two.py", "import sys\nx = float(sys.argv[1])\nprint((x, 1 - x, 0.5 - x))")
    config = {"problem": "program", "problem.command": f"{sys.executable} -S two.py {{x}}"}
    config |= {"problem.space": {"x": [0, 1]}, "problem.objectives": 2, "problem.constraints": 1}
    front = quick(config | {"stop.evaluations": 20}).front
    assert len(front) > 3 and (front.x >= 0.5).all() and front.f1.equals(front.x)


def test_mlflow_holds_the_front_and_a_resume_extends_it(capfd):
    first = cli_json(capfd, "run", "problem=dtlz2", "stop.evaluations=1234", "runtime.actors=2")
    longer = islands.resume(first["id"], {"stop.evaluations": 5000})
    whole = quick({"problem": "dtlz2", "stop.evaluations": 5000})
    assert islands.load("last").front.equals(whole.front) and longer.history.equals(whole.history)
    files = {file.path for file in mlflow_client().list_artifacts(first["id"])}
    assert {"front.csv", "front.png", "fronts.parquet"} <= files and len(first["front"]) > 10


def test_a_verdict_has_one_reference_point():
    config = {"problem": "function", "problem.target": schaffer, "problem.space": LINE}
    config |= {"problem.objectives": 2, "stop.evaluations": 600, "runtime": "local"}
    sweep = islands.sweep(config, {"algorithm": ["nsga2", "random"]}, seeds=6)
    runs = [islands.load(id) for id in sweep.runs.id[:3]]
    assert runs[0].reference != runs[2].reference and sweep.leader == {"algorithm": "nsga2"}
    (note,) = [note for note in sweep.notes if "reference point" in note]
    reference = [float(text) for text in note.partition("(")[2].rstrip(").").split(",")]
    volumes = [moocore.hypervolume(run.front[["f1", "f2"]], reference) for run in runs]
    assert sweep.runs.best_value[:3].tolist() == pytest.approx(volumes, rel=1e-4)
    assert islands.compare(sweep.id).verdict == sweep.verdict
    assert islands.compare(runs[0].id, runs[2].id).runs.best_value.max() < 50


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("problem=zdt1 algorithm=de", "Use algorithm=nsga2"),
        ("problem=sphere algorithm=nsga2", "several objectives"),
        ("problem=zdt1 migration.replace=worse", "not used with several"),
        ("problem=zdt1 topology=broadcast", "single best"),
        ("problem=zdt1 problem.reference=[1]", "each of 2"),
        ("problem=environment algorithm=auto", "change"),
        ("problem=sphere genome=diploid", "not used by problem=sphere"),
    ],
)
def test_what_does_not_suit_is_refused(capfd, arguments, cause):
    assert cause in refusal(capfd, "run", *arguments.split())
