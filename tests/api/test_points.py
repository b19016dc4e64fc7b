"""`Outcome`, `result.points`, known points and `args`."""

import inspect
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, Started, cli_json, mlflow_client, quick, refusal, wait_for, write

import islands
from islands import Outcome

LOCAL = {"runtime": "local"}
BOX = [(-2, 3)] * 3
X = ["x1", "x2", "x3"]
MIXED = {
    "rate": islands.Float(1e-3, 1, log=True),
    "depth": islands.Int(1, 9),
    "kind": islands.Choice([None, 3, 2.5, "=a", (1, 2)]),
}
LOGGING = """
import json, os, time
import islands

def simulate(x):
    with open("calls", "a") as log:
        log.write(json.dumps(x.tolist()) + "\\n")
    time.sleep(float(os.environ.get("PAUSE", 0)))
    if x[2] > 2.5:
        raise ValueError("too hot")
    return islands.Outcome(float(x @ x), constraints=[1 - x[0]], extras={"sum": x.sum()})
"""
SIM = ["problem=function", "problem.target=sim.py:simulate", "problem.space=[[-2,3],[-2,3],[-2,3]]"]


def logged_calls():
    return [tuple(json.loads(line)) for line in Path("calls").read_text().splitlines()]


def rows(points, columns=X):
    return list(points[columns].itertuples(index=False, name=None))


def recording(function):
    def objective(*x, **named):
        calls.append(tuple(x[0]) if x else tuple(named.values()))
        return function(*x, **named)

    calls = []
    return objective, calls


def mixed(rate, depth, kind):
    return abs(rate - 0.1) + abs(depth - 4) + (kind != (1, 2))


@pytest.mark.parametrize("algorithm", ["auto", "de", "lshade", "es", "pso", "generational"])
def test_the_points_are_the_calls(algorithm):
    objective, calls = recording(lambda x: np.nan if x[0] > 2.5 else -float(x @ x))
    result = islands.maximize(objective, BOX, evaluations=777, algorithm=algorithm, config=QUICK)
    points = result.points
    assert sorted(rows(points)) == sorted(calls)
    assert list(points) == [*X, "value", "constraints", "status", "seconds", "island", "evaluation"]
    assert points.evaluation.tolist() == list(range(1, 778)) and (points.seconds > 0).all()
    assert points.status.eq("not_finite").tolist() == (points.x1 > 2.5).tolist()
    found = points[points.status == "ok"]
    assert found.value.to_numpy() == pytest.approx(-(found[X] ** 2).sum(axis=1))
    gains = points.set_index("evaluation").loc[result.improvements.evaluations]
    assert rows(gains, ["value", "island"]) == rows(result.improvements, ["value", "island"])


def test_on_ray_they_are_in_mlflow_and_in_the_exported_file(capfd, blank_store):
    write("sim.py", LOGGING)
    id = cli_json(capfd, "run", *SIM, "stop.evaluations=1500", "seed=3", "runtime.actors=2")["id"]
    points = islands.load(id).points
    assert sorted(rows(points)) == sorted(logged_calls()) and len(points) == 1500
    assert points.status.eq("exception").tolist() == (points.x3 > 2.5).tolist()
    found = points[points.status == "ok"]
    assert found["sum"].to_numpy() == pytest.approx(found[X].sum(axis=1))
    assert np.stack(found.constraints)[:, 0].tolist() == (1 - found.x1).tolist()
    assert rows(
        pd.read_parquet(mlflow_client().download_artifacts(id, "points.parquet", "."))
    ) == rows(points)
    cli_json(capfd, "show", id, "--points", "all.csv")
    assert rows(pd.read_csv("all.csv", dtype=str)[X].map(float)) == rows(points)

    Path("calls").unlink()
    again = cli_json(capfd, "run", *SIM, "initial=all.csv", "stop.evaluations=300", "seed=3")
    assert len(logged_calls()) == 300 and not set(logged_calls()) & set(rows(points))
    assert again["feasible"] and again["best_value"] <= found.query("violation == 0").value.min()
    Path("all.csv").unlink()  # the run holds them now
    assert cli_json(capfd, "resume", again["id"], "stop.evaluations=400")["evaluations"] == 400


@pytest.mark.slow
def test_they_can_be_read_during_a_run_and_survive_kill_9(blank_store):
    write("sim.py", LOGGING)
    budget = ["stop.evaluations=600", "checkpoint.every=0.1", "migration.every=7"]

    def so_far():
        try:
            points = islands.load("last").points
        except islands.BadInput:
            return None
        return [points] if len(points) > 100 else None

    with Started("run", *SIM, *budget, env={"PAUSE": "0.05"}):
        (early,) = wait_for(so_far)
    saved = islands.load("last")
    assert not saved.finished and len(saved.points) == saved.evaluations
    assert set(rows(early)) <= set(rows(saved.points)) <= set(logged_calls())
    before = len(logged_calls())
    points = islands.resume("last").points
    assert len(points) == 600 and set(rows(points)) == set(logged_calls())
    assert len(logged_calls()) - before == 600 - saved.evaluations + 2  # it checks two points


def test_past_the_limit_only_improvements_are_kept_and_that_is_said(capfd):
    def run(**keys):
        return islands.minimize(lambda x: x @ x, BOX, algorithm="de", config=QUICK | keys)

    whole, cut = run(), run(**{"evaluation.points": 1234})
    assert "After the first 1,234 evaluations" in capfd.readouterr().err
    with pytest.warns(UserWarning, match="of the 10,000 evaluations"):
        points = cut.points
    kept = sorted({*range(1, 1235), *whole.improvements.evaluations})
    assert points.evaluation.tolist() == kept and len(kept) > 1240
    assert rows(points) == rows(whole.points.set_index("evaluation").loc[kept])


def test_the_usual_limit_is_100_000_unless_all_are_asked_for():
    def run(**keys):
        options = {"evaluations": 103_000, "vectorized": True, "algorithm": "random"}
        return islands.minimize(lambda x: x[:, 0], BOX, config=QUICK | keys, **options)

    with pytest.warns(UserWarning):
        assert 100_000 <= len(run().points) < 100_020
    assert len(run(**{"evaluation.points": "all"}).points) == 103_000


def test_a_built_in_problem_keeps_points_only_when_asked(capfd, blank_store):
    plain, asked = quick(), quick({"evaluation.points": "all"})
    with pytest.warns(UserWarning, match="built-in"):
        assert plain.points.empty
    assert asked.fingerprint == plain.fingerprint and len(asked.points) == asked.evaluations
    assert asked.best in set(asked.points.x)
    islands.run(LOCAL)
    assert "evaluation.points=all" in refusal(capfd, "show", "--points", "a.csv")


def test_choices_and_extras_come_back_as_they_were(blank_store):
    def objective(seconds, **point):
        extras = {"tag": str(point["kind"]), "curve": np.arange(2), "value": 1, "path": Path("a")}
        late = {"late": True} if len(calls) > 200 else {}
        return Outcome(mixed(**point), extras=extras | late)

    objective, calls = recording(objective)
    result = islands.minimize(objective, MIXED | {"seconds": (7, 8)}, evaluations=400, config=LOCAL)
    points = islands.load(result.id).points
    pd.testing.assert_frame_equal(points, result.points)
    assert sorted(map(repr, rows(points, [*MIXED, "seconds_"]))) == sorted(map(repr, calls))
    assert points.tag.tolist() == list(map(str, points.kind)) and points.late.count() == 200
    assert rows(points, ["curve", "value_", "path"])[0] == ([0, 1], 1, "a")


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("objectives", [1, 2])
def test_an_outcome_is_the_same_as_separate_functions(vectorized, objectives):
    def value(x):
        own = (x**2).sum(axis=-1), x[..., 1]
        return own[0] if objectives == 1 else own

    def limits(x):
        return [1 - x[..., 0], x[..., 1] - 2]

    def level(x):
        return x[..., 1] - x[..., 2]

    options = {"vectorized": vectorized, "objectives": objectives, "evaluations": 3000}
    options["config"] = QUICK | {"problem.tolerance": 0.05}
    one = islands.minimize(lambda x: Outcome(value(x), limits(x), level(x)), BOX, **options)
    apart = islands.minimize(value, BOX, constraints=limits, equalities=level, **options)
    assert one.fingerprint == apart.fingerprint and one.feasible
    assert one.best[0] >= 1 and abs(one.best[1] - one.best[2]) <= 0.05
    points = one.points
    assert np.stack(points.constraints).tolist() == np.c_[1 - points.x1, points.x2 - 2].tolist()
    excess = np.c_[1 - points.x1, points.x2 - 2, abs(points.x2 - points.x3) - 0.05].clip(0)
    assert points.violation.to_numpy() == pytest.approx(excess.sum(axis=1))


def test_what_is_wrong_in_an_outcome_is_named():
    with pytest.raises(islands.BadInput, match="True or False"):
        islands.minimize(lambda x: Outcome(1, constraints=[x[0] > 0]), BOX, config=QUICK)
    with pytest.raises(islands.BadInput, match="extras must be a dict"):
        islands.minimize(lambda x: Outcome(1, extras=[2]), BOX, config=QUICK)
    with pytest.raises(islands.RunFailed, match=r"Return islands\.Outcome"):
        islands.minimize(lambda x: {"value": 1}, BOX, config=QUICK)
    result = islands.minimize(
        lambda x: Outcome(1, np.sqrt(x[0] + 0j).real or np.nan), BOX, config=QUICK
    )
    assert result.points.status.eq("not_finite").tolist() == (result.points.x1 <= 0).tolist()


def program(body, **keys):
    write("sim.sh", body)
    config = {"problem": "program", "problem.command": "sh sim.sh {x}", "stop.evaluations": 30}
    return quick(config | {"problem.space": {"x": [0, 1]}, "islands": 1} | keys)


OBJECT = '{\\"value\\": $1,%s \\"constraints\\": [$1, -1], \\"extras\\": {\\"x2\\": [$1, 2]}}'


@pytest.mark.parametrize(
    ("body", "keys"),
    [
        (f'echo start; echo "{OBJECT % ""}"', {}),
        (f'printf "{OBJECT % chr(10)}" > out.json; echo 99', {"problem.output": "out.json"}),
    ],
)
def test_a_program_gives_an_outcome_as_json(body, keys):
    points = program(body, **keys).points
    assert points.value.tolist() == points.x.tolist() == points.violation.tolist()
    assert points.x2.tolist() == [[x, 2] for x in points.x]


def test_a_programs_file_may_end_with_numbers_and_a_stale_one_is_not_read():
    keys = {"problem.output": "out.txt", "problem.files": [write("out.txt", "-5").name]}
    assert program("printf 'log\\n%s\\n' $1 > out.txt", **keys).best_value < 0.2
    with pytest.raises(islands.RunFailed, match=r"wrote no out\.txt"):
        program("echo 1", **keys)
    with pytest.raises(islands.BadInput, match="own folder"):
        program("echo 1", **{"problem.output": "/tmp/out.txt"})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"value": 1, "constraint": [1]}', "Did you mean constraints"),
        ('{"extras": {}}', 'no "value"'),
        ("{'value': 1}", "not valid JSON"),
        ('{"value": "low"}', "not one number"),
    ],
)
def test_what_is_wrong_in_a_programs_json_is_named(line, message):
    with pytest.raises(islands.RunFailed, match=message):
        program(f"cat <<'END'\n{line}\nEND")


@pytest.mark.parametrize("through", ["frame", "file"])
def test_known_points_are_not_paid_for_again(through, capfd, blank_store):
    first = islands.minimize(mixed, MIXED, evaluations=300, config=LOCAL)
    initial = first.points
    if through == "file":
        cli_json(capfd, "show", "--points", initial := "known.csv")
    objective, calls = recording(mixed)
    second = islands.minimize(objective, MIXED, evaluations=200, initial=initial, config=LOCAL)
    assert len(calls) == second.evaluations == len(second.points) == 200
    assert not set(calls) & set(rows(first.points, list(MIXED)))
    assert second.improvements.iloc[0][["evaluations", "value"]].tolist() == [0, first.best_value]
    assert mixed(**second.best) == pytest.approx(second.best_value)


def test_a_run_from_known_points_resumes_exactly(blank_store):
    options = {"algorithm": "coordinate", "config": LOCAL}
    known = islands.minimize(mixed, MIXED, evaluations=300, **options).points
    whole = islands.minimize(mixed, MIXED, evaluations=400, initial=known, **options)
    short = islands.minimize(mixed, MIXED, evaluations=111, initial=known, **options)
    resumed = islands.resume(short.id, {"stop.evaluations": 400}, objective=mixed)
    assert resumed.fingerprint == whole.fingerprint


def test_known_values_as_pairs_beside_plain_points():
    objective, calls = recording(lambda x: Outcome(x @ x, constraints=[x[0]]))
    initial = [([1, 1, 1], Outcome(3, constraints=[1])), ([0, 0, 0], 0), [-1, 2, 2]]
    result = islands.minimize(objective, BOX, initial=initial, evaluations=90, config=QUICK)
    assert (result.best, result.best_value) == ([0, 0, 0], 0)
    assert (-1, 2, 2) in calls and not {(0, 0, 0), (1, 1, 1)} & set(calls)


def test_a_known_front_is_part_of_the_new_one():
    options = {"objectives": 2, "reference": [30, 30], "config": QUICK}
    first = islands.minimize(lambda x: (x @ x, (x - 1) @ (x - 1)), BOX, evaluations=2000, **options)
    second = islands.minimize(
        lambda x: (99, 99), BOX, evaluations=5, initial=first.points, **options
    )
    assert second.best_value == pytest.approx(first.best_value, rel=1e-3)


def test_a_space_that_is_all_known_still_ends():
    known = [([n], n) for n in range(3)]
    result = islands.minimize(sum, [islands.Int(0, 2)], initial=known, evaluations=5, config=QUICK)
    assert (result.best, result.evaluations) == ([0], 5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"initial": [[0, 0, 0], ([9, 0, 0], 1)]},
            "9 is not a number from -2 to 3. That is point 2",
        ),
        ({"initial": [([0, 0, 0], "low")]}, "not a number, or an Outcome"),
        ({"initial": [([0, 0, 0], 1)], "constraints": sum}, "known value needs them too"),
        ({"initial": pd.DataFrame({"x1": [0], "value": [1]})}, "has no x2"),
        ({"initial": "gone.csv"}, "gone.csv"),
        ({"initial": "header.csv"}, "has no rows"),
        ({"x0": [0, 0, 0]}, r"Use initial=\[x0\]"),
        ({"maxiter": 5}, "Use evaluations=N"),
        ({"evaluation": 5}, "Did you mean evaluations"),
        ({"args": (1, 2, 3)}, r"called as f\(x, \.\.\., \.\.\., \.\.\.\)"),
    ],
)
def test_bad_arguments(options, message):
    write("header.csv", "x1,x2,x3,value\n")
    with pytest.raises(islands.BadInput, match=message):
        islands.minimize(lambda x: 0, BOX, config=QUICK, **options)


def test_args_arrive_as_they_are_and_are_asked_for_in_a_resume(blank_store):
    def distance(x, centre, power):
        return float((abs(x - centre.to_numpy()) ** power).sum())

    centre = pd.Series([1.0, 2, -1])
    options = {"args": (centre, 2), "constraints": [lambda x: -x[0], lambda x, c, p: x[1] - c[0]]}
    short = islands.minimize(distance, BOX, evaluations=4000, config=LOCAL, **options)
    assert short.best == pytest.approx([1, 1, -1], abs=0.05)
    more = {"config": {"stop.evaluations": 4100}, "objective": distance}
    with pytest.raises(islands.BadInput, match="args=args"):
        islands.resume(constraints=options["constraints"], **more)
    with pytest.raises(islands.BadInput, match="has changed"):
        islands.resume(**more, **options | {"args": (centre + 1, 2)})
    assert islands.resume(**more, **options).evaluations == 4100


def test_args_on_the_command_line(capfd):
    write("sim.py", "def f(x, a, b):\n    return abs(x[0] - a) + b")
    keys = ["problem.target=sim.py:f", "problem.space=[[0,5]]", "problem.args=[2,7]"]
    result = cli_json(capfd, "run", "problem=function", *keys, "runtime=local", "tracking=none")
    assert (*result["best"], result["best_value"]) == pytest.approx((2, 7))


def test_the_final_populations_are_decoded(blank_store):
    result = islands.minimize(mixed, MIXED, algorithm="de", evaluations=400, config=LOCAL)
    table = islands.load(result.id).populations
    assert table.groupby("island").size().tolist() == [20] * 4
    assert table.value.tolist() == [mixed(*row) for row in rows(table, list(MIXED))]
    assert table.value.min() == result.best_value
    assert list(quick({"problem": "zdt1", "stop.generations": 2}).populations)[-4:-2] == [
        "f1",
        "f2",
    ]


def test_minimize_and_maximize_show_their_signatures():
    both = [inspect.signature(own) for own in (islands.minimize, islands.maximize)]
    assert both[0] == both[1] and list(both[0].parameters)[:2] == ["objective", "space"]
    assert set(both[0].parameters) - set(inspect.signature(islands.Optimizer).parameters) == {
        "objective",
        "vectorized",
        "timeout",
    }
