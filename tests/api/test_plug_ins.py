"""Algorithms, problems, topologies and migration policies of the user's."""

import ast
import importlib
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK, REPOSITORY, cli_json, fresh, quick, refusal, write

import islands
from islands.testing import check_algorithm, check_problem

LOCAL = {"runtime": "local"}
CUBE = [(0, 1)] * 3
PAGE = (REPOSITORY / "docs/extending.md").read_text()
FILES = dict(re.findall(r'```python title="(\w+)\.py"\n(.*?)```', PAGE, re.DOTALL))
CLASSES = {"hill": "HillClimber", "cans": "Can", "pairs": "RandomPairs", "crowding": "Crowding"}


@pytest.fixture
def documented(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    for name in CLASSES:
        write(f"{name}.py", FILES[name])
        sys.modules.pop(name, None)
    importlib.invalidate_caches()
    yield [getattr(importlib.import_module(name), kind) for name, kind in CLASSES.items()]
    for name in CLASSES:
        sys.modules.pop(name, None)


@pytest.mark.parametrize("name", CLASSES)
def test_each_example_is_short_and_imports_only_islands_and_numpy(name):
    tree = ast.parse(FILES[name])
    modules = {own.names[0].name for own in ast.walk(tree) if isinstance(own, ast.Import)}
    assert modules <= {"islands", "numpy"} and "from " not in FILES[name].split("class")[0]
    assert len(FILES[name].splitlines()) < 40


@pytest.mark.slow
def test_the_examples_run_on_ray_and_resume_in_another_process(documented, blank_store):
    climber, can, pairs, crowding = documented
    parts = {"algorithm": climber(0.05), "topology": pairs(), "migration": crowding(2, 3)}
    whole = islands.minimize(can(700), evaluations=3000, config=QUICK, **parts)
    short = islands.minimize(can(700), evaluations=1111, config={"runtime.actors": 2}, **parts)
    assert fresh("resume", short.id, "stop.evaluations=3000")["fingerprint"] == whole.fingerprint
    assert whole.points.holds.max() > 700 and set(whole.adaptation.name) == {"step"}
    moves = whole.migrations
    assert 0 < moves.admitted.mean() < 1 and moves.query("source == 0").destination.nunique() == 3


def test_every_public_name_can_be_imported():
    assert all(getattr(islands, name).__name__ == name for name in islands.__all__)
    assert {"Algorithm", "Problem", "Topology", "Migration"} <= set(dir(islands))


def test_the_command_line_names_the_same_classes(documented, capfd, blank_store):
    climber, can, pairs, crowding = documented
    keys = ["problem=cans.py:Can", "problem.volume=700", "algorithm=hill.py:HillClimber"]
    keys += ["algorithm.step=0.05", "topology=pairs:RandomPairs", "migration=crowding.py:Crowding"]
    short = cli_json(
        capfd, "run", *keys, "migration.every=2", "stop.evaluations=500", "runtime=local"
    )
    parts = {"algorithm": climber(0.05), "topology": pairs(), "migration": crowding(2)}
    whole = islands.minimize(can(700), evaluations=900, config=QUICK, **parts)
    resumed = cli_json(capfd, "resume", short["id"], "stop.evaluations=900")
    assert resumed["fingerprint"] == whole.fingerprint
    assert "Did you mean algorithm.step" in refusal(capfd, "run", *keys, "algorithm.stp=1")


def test_a_sweep_over_objects_and_their_settings_resumes(documented, blank_store):
    climber, can, *_ = documented
    config = LOCAL | {"problem": can(700), "stop.evaluations": 300}
    steps = [0.01, 0.3]
    by_object = islands.sweep(config, {"algorithm": list(map(climber, steps))}, seeds=1)
    by_key = islands.sweep(config | {"algorithm": climber()}, {"algorithm.step": steps}, seeds=2)
    assert by_key.runs.fingerprint.nunique() == 4
    longer = islands.resume(by_object.id, seeds=2)
    assert longer.runs.fingerprint.tolist() == by_key.runs.fingerprint.tolist()


class Sampling(islands.Algorithm):
    def ask(self, state):
        return state.rng.random((state.size, 3)) * state.space.width + state.space.low

    def tell(self, state, batch):
        state.population = (state.population + batch).best(state.size)


class Weighted(Sampling):
    def __init__(self, weights=None):
        self.scale = np.ones(3) if weights is None else weights

    def ask(self, state):
        return super().ask(state) * self.scale


def test_an_object_that_cannot_be_rebuilt_is_asked_for(blank_store):
    class Local(Sampling):
        pass

    options, more = {"config": LOCAL, "evaluations": 300}, {"stop.evaluations": 500}
    for algorithm in (Local(), Weighted(np.array([0.1, 0.2, 1]))):
        islands.minimize(np.sum, CUBE, algorithm=algorithm, **options)
        with pytest.raises(islands.BadInput, match=r"(?i)give (it|the object) again"):
            islands.resume("last", more)
        resumed = islands.resume("last", more | {"algorithm": algorithm})
        whole = islands.minimize(np.sum, CUBE, algorithm=algorithm, evaluations=500, config=QUICK)
        assert resumed.fingerprint == whole.fingerprint


def asking(change):
    class Faulty(Sampling):
        def ask(self, state):
            return change(super().ask(state), state)

    return Faulty()


class Counting(Sampling):
    def __init__(self, start=0):
        self.start, self.scale = start, 1

    def ask(self, state):
        state.memory["age"] = state.memory.get("age", 0) + 1
        self.scale *= 0.9 if state.memory["age"] > self.start else 1
        return super().ask(state) * self.scale


def shifted(points, state):
    state.genomes *= 0.5
    return points


def cached(points, state):
    state.cache["scale"] = state.cache.get("scale", 1) * 0.9
    return points * state.cache["scale"]


def kept(points, state):
    state.memory["best"] = state.population.best()
    return points


SEEN = []
FAULTS = {
    "out of bounds": (asking(lambda x, _: x - 10), "outside the space"),
    "not a number": (asking(lambda x, _: x * np.nan), "outside the space"),
    "late out of bounds": (
        asking(lambda x, s: x + 99 * (len(s.memory.setdefault("n", []).__iadd__([0])) > 9)),
        "outside the space",
    ),
    "short rows": (asking(lambda x, _: x[:, :2]), "shape"),
    "one row": (asking(lambda x, _: x[0]), "a row for each point"),
    "ragged": (asking(lambda x, _: [[0, 0, 0], [0]]), "not an array"),
    "nothing": (asking(lambda x, _: None), "returned None"),
    "empty": (asking(lambda x, _: x[:0]), "empty batch"),
    "on itself": (Counting(), r"changes self\.scale"),
    "on itself, late": (Counting(start=9), r"changes self\.scale"),
    "in a global": (
        asking(lambda x, _: (SEEN.append(1), x[: 1 + len(SEEN) % 7])[1]),
        "state.memory",
    ),
    "in the cache": (asking(cached), "state.memory"),
    "global generator": (asking(lambda x, _: np.random.permutation(x)), "state.rng"),
    "an object in memory": (asking(kept), "of type Population"),
    "stale values": (asking(shifted), "Change a copy"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_algorithm_gets_a_clear_error(fault):
    algorithm, message = FAULTS[fault]
    with pytest.raises(AssertionError, match=message):
        check_algorithm(algorithm, CUBE)
    with pytest.raises(islands.BadInput, match=message):
        islands.minimize(sum, CUBE, algorithm=algorithm, config=QUICK)


def test_a_fault_that_shows_late_on_an_actor_gets_the_same_error():
    algorithm, message = FAULTS["late out of bounds"]
    with pytest.raises(islands.BadInput, match=message):
        islands.run(
            {
                "problem": "sphere",
                "problem.dimension": 3,
                "algorithm": algorithm,
                "tracking": "none",
            }
        )


def test_the_check_finds_what_only_some_objectives_show():
    class Roulette(Sampling):
        def ask(self, state):
            weights = state.population.values - state.population.values.min()
            state.rng.choice(len(weights), p=weights / (weights.sum() or 1))
            return super().ask(state)

    class Idle(Sampling):
        def ask(self, state):
            return state.genomes

    check_algorithm(Sampling(), CUBE)
    with pytest.raises(AssertionError, match="On a flat objective: it raised ValueError"):
        check_algorithm(Roulette(), CUBE)
    with pytest.raises(AssertionError, match="did not improve"):
        check_algorithm(Idle(), CUBE)


def test_a_mutation_that_leaves_the_space_and_a_broken_permutation_are_refused():
    class Wild(islands.Mutation):
        def mutate(self, genomes, space, stream):
            genomes[:, 0] = genomes[:, 1] * 2

    for space in (CUBE, islands.Permutation(5)):
        with pytest.raises(islands.BadInput, match=r"Wild returned .* outside the space"):
            islands.minimize(sum, space, config=QUICK | {"mutation": Wild()})


@pytest.mark.parametrize("count", [1, 20, 333])
def test_an_algorithm_chooses_its_first_request_and_what_migrants_do(count):
    class Centred(Sampling):
        def first(self, state):
            return np.full((count, 3), 0.5)

        def admit(self, state, migrants, rows):
            state.memory["guests"] = state.memory.get("guests", 0) + len(migrants)

        def metrics(self, state):
            return {"guests": state.memory.get("guests", 0)}

    check_algorithm(Centred(), CUBE, population=20)
    result = islands.minimize(sum, CUBE, algorithm=Centred(), evaluations=4000, config=QUICK)
    assert (result.points.value == 1.5).sum() == 4 * count
    assert result.adaptation.value.max() > 0


def test_a_front_uses_the_users_algorithm_and_policy_as_they_are():
    class Several(Sampling):
        several_objectives = True

        def metrics(self, state):
            return {"entries": len(state.memory)}

    @dataclass(frozen=True)
    class Closed(islands.Migration):
        def places(self, population, migrants, rng):
            return [-1] * len(migrants)

    for algorithm in ("nsga2", Several()):
        config = {"problem": "zdt1", "problem.dimension": 3, "algorithm": algorithm}
        config |= {"stop.generations": 45}
        assert quick(config).migrations.admitted.any()
        closed = quick(config | {"migration": Closed(every=5)})
        assert len(closed.migrations) and not closed.migrations.admitted.any()
    assert quick(config).adaptation.value.max() == 0


def test_faulty_policies_topologies_and_problems():
    class Far(islands.Migration):
        def emigrants(self, population, rng):
            return [999]

    class Stacked(islands.Migration):
        def places(self, population, migrants, rng):
            return [0] * len(migrants)

    class Negative(islands.Topology):
        def connect(self, count, rng):
            return [(0, -1)]

    class Spaceless(islands.Problem):
        def evaluate(self, genomes):
            return genomes[:, 0] - genomes[:, 0].mean()

    class Relative(Spaceless):
        space, maximize = islands.Box([0], [1]), True

    for config, message in (
        ({"migration": Far()}, "not a list of integers"),
        ({"migration": Stacked(size=2)}, "a row of its own"),
        ({"topology": Negative()}, "connects 0 to -1"),
        ({"topology": Far()}, "not a subclass"),
        ({"algorithm": len}, "takes a name or an islands.Algorithm"),
        ({"algorithm": islands.Algorithm}, "has no method ask and tell"),
        ({"problem": Spaceless()}, "needs a `space`"),
    ):
        with pytest.raises(islands.BadInput, match=message):
            quick(config)
    with pytest.raises(islands.BadInput, match=r"call islands\.maximize"):
        islands.minimize(Relative())
    with pytest.raises(AssertionError, match="one value in a batch and another alone"):
        check_problem(Relative())
