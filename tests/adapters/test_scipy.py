import io
import threading
import traceback
import warnings

import numpy as np
import pytest
import threadpoolctl
from helpers import QUICK, fresh, python, quick, refusal, spec_of
from scipy import optimize

import islands
from islands.adapters.adapter import Adapter
from islands.adapters.library_thread import THREAD_NAME
from islands.adapters.scipy.algorithm import CONSTRAINED_LOCAL_METHODS, METHODS, Scipy
from islands.algorithms.state import State
from islands.archipelago.archipelago import Archipelago
from islands.core.population import Population
from islands.core.rng import Rng
from islands.storage import frames

each_method = pytest.mark.parametrize("method", METHODS.values())
BOX, START = [(-2.0, 2.0)] * 3, [-0.9, 0.8, 0.5]


def bowl(x):
    return float(((x - 0.3) ** 2).sum())


def hs71(x):
    """Problem 71 of Hock and Schittkowski. Its optimum is 17.0140173."""
    value = x[0] * x[3] * (x[0] + x[1] + x[2]) + x[2]
    return islands.Outcome(value, constraints=[25 - x.prod()], equalities=[x @ x - 40])


def in_a_disc(x):
    return islands.Outcome(x.sum(), constraints=[x @ x - 1])


def minimize(function, space, method, evaluations, options=None, **keywords):
    """The result on one island, and the points that were evaluated."""
    calls = []

    def watched(x):
        calls.append(x.copy())
        return function(x)

    config = QUICK | {"islands": 1, "algorithm.name": method, "algorithm.options": options or {}}
    result = islands.minimize(
        watched,
        space,
        evaluations=evaluations,
        seed=1,
        algorithm="scipy",
        config=config,
        **keywords,
    )
    return result, np.array(calls)


def spec_for(function, space, **keys):
    config = {"problem": "function", "problem.target": function, "problem.space": space}
    return spec_of(config | {"algorithm": "scipy", "seed": 1} | keys)


def ending_of(spec, state=None):
    archipelago = Archipelago.in_one_process(spec, state)
    archipelago.advance()
    return archipelago.close()


def stored(plain):
    return frames.read(io.BytesIO(frames.encode(plain)))


class Driven:
    """An algorithm that the test asks and tells."""

    def __init__(self, algorithm, function=optimize.rosen, space=BOX):
        self.algorithm, self.problem, rng = algorithm, spec_for(function, space).problem, Rng(1)
        none = np.empty((0, len(space))), np.empty((0, 2))
        self.state = State(self.problem.space, 20, 1000, rng, rng.stream, None, *none)
        algorithm.tell_first(self.state, self.problem.assess(algorithm.first(self.state)))
        algorithm.begin(self.state)

    def step(self):
        genomes = self.algorithm.ask(self.state)
        self.algorithm.tell(self.state, self.problem.assess(genomes))
        return genomes

    def restore(self):
        self.state.memory, self.state.cache = stored(self.state.memory), {}


def library_threads():
    return [thread for thread in threading.enumerate() if thread.name == THREAD_NAME]


@pytest.fixture(autouse=True)
def no_thread_is_left():
    before = library_threads()
    yield
    assert set(library_threads()) <= set(before)


@each_method
@pytest.mark.parametrize("function", [bowl, in_a_disc])
def test_a_restored_run_has_the_fingerprint_of_the_unbroken_one(method, function):
    def spec(budget):
        keys = {"islands": 2, "population": 5, "migration.every": 3, "algorithm.name": method}
        if method == "differential_evolution":  # so that it polishes and restarts in this budget
            keys["algorithm.options"] = {"popsize": 4, "maxiter": 3}
        return spec_for(function, BOX[:2], **keys, **{"stop.evaluations": budget})

    state = None
    for budget in (1, 2, 7, 38, 91, 133):
        state = stored(Archipelago.in_one_process(spec(budget), state).advance().state)
    archipelago = Archipelago.in_one_process(spec(180), state)
    memories = [own["state"]["memory"] for own in archipelago.advance().state["islands"]]
    assert archipelago.close().fingerprint == ending_of(spec(180)).fingerprint
    assert [memory["failed_replays"] for memory in memories] == [0, 0]


@pytest.mark.parametrize("method", ["Nelder-Mead", "Powell", "L-BFGS-B", "SLSQP", "COBYQA"])
def test_the_calls_are_those_of_scipy_less_the_repeats(method):
    own = {}

    def watched(x):
        own[tuple(x)] = None
        return optimize.rosen(x)

    with threadpoolctl.threadpool_limits(1):  # as in a run; SLSQP's last digits depend on it
        optimize.minimize(watched, START, method=method, bounds=BOX, options={"maxiter": 8})
    _, calls = minimize(optimize.rosen, BOX, method.upper(), len(own), initial=[START])
    assert list(map(tuple, calls)) == list(own)


def test_direct_from_the_centre_makes_the_calls_of_scipy():
    own = []
    optimize.direct(lambda x: (own.append(x.copy()), optimize.rosen(x))[1], BOX, maxfun=100)
    _, calls = minimize(optimize.rosen, BOX, "direct", 100, initial=[[0, 0, 0]])
    assert calls == pytest.approx(np.array(own[:100]))


@pytest.mark.parametrize(
    ("method", "budget"), [("SLSQP", 40), ("COBYLA", 150), ("COBYQA", 80), ("trust-constr", 300)]
)
def test_a_method_that_takes_constraints_solves_a_problem_with_both_kinds(method, budget):
    result, calls = minimize(hs71, [(1, 5)] * 4, method, budget, initial=[[1.5, 4.5, 4.5, 1.5]])
    assert result.feasible and result.best_value == pytest.approx(17.0140173, abs=5e-3)
    assert len(np.unique(calls, axis=0)) == budget


@pytest.mark.parametrize(
    "method", [m for m in METHODS.values() if m not in CONSTRAINED_LOCAL_METHODS]
)
def test_any_other_method_finds_its_way_from_an_infeasible_start(method):
    result, _ = minimize(in_a_disc, [(-3, 3)] * 2, method, 600, initial=[[-2.9, -2.5]])
    assert result.feasible and result.best_value < -1.3


@each_method
def test_it_starts_from_the_best_initial_point_and_pays_for_it_once(method):
    initial = [[2.0, 2.0, 2.0], [0.1, -2.0, 0.7], [-2.0, -2.0, -2.0]]
    _, calls = minimize(bowl, BOX, method, 8, initial=initial)
    assert calls[:3].tolist() == initial
    assert abs(calls[3:] - initial[1]).max(axis=1).min() > 1e-12
    if method not in ("differential_evolution", "dual_annealing"):
        assert (calls[3] == initial[1]).sum() >= 2


@each_method
def test_awkward_problems_use_up_the_budget_quietly_and_within_bounds(method, capfd):
    problems = [
        (lambda x: 1.0, [(0, 1)] * 2),
        (bowl, [(1, 1)] * 2),
        (bowl, [(1, 1), (0.5, 1)]),
        (lambda x: bowl(x) if x[0] > 0.5 else np.nan, [(0, 1)] * 2),
        (lambda x: 1.0 if (x == 1).all() else np.nan, [(0, 1)] * 2),
        (lambda x: islands.Outcome(x.sum(), constraints=[1.0]), [(0, 1)] * 2),
    ]
    generator = np.random.get_state()[1].tolist()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        filters = list(warnings.filters)
        for function, space in problems:
            result, calls = minimize(function, space, method, 70, initial=[[1, 1]])
            low, high = np.transpose(space)
            assert len(calls) == 70 and ((low <= calls) & (calls <= high)).all()
            again = function(np.array(result.best))
            assert result.best_value == getattr(again, "value", again)
        assert warnings.filters == filters
    assert not caught and capfd.readouterr() == ("", "")
    assert np.random.get_state()[1].tolist() == generator


def test_generations_and_finite_differences_are_batches():
    evolution, slopes = Driven(Scipy()), Driven(Scipy("L-BFGS-B"))
    assert [len(evolution.step()) for _ in range(3)] == [44, 45, 45]  # the start is known
    assert len(slopes.step()) == 3


@pytest.mark.parametrize(("method", "function"), [("Nelder-Mead", bowl), ("SLSQP", in_a_disc)])
def test_the_next_descent_starts_from_a_better_migrant_and_the_one_after_from_a_sample(
    method, function
):
    driven = Driven(Scipy(method, {"maxiter": 2}), function)
    best = np.full((1, 3), 0.3 if function is bowl else -0.577350269)
    migrant = Population(best, driven.problem.assess(best).scores)
    driven.algorithm.admit(driven.state, migrant, np.array([0]))
    memory, starts, asked = driven.state.memory, {}, []
    while memory["descents"] < 3:
        asked += driven.step().tolist()
        if memory["descent"]:
            starts[memory["descents"]] = memory["descent"]["start"].tolist()
    assert starts[2] == best[0].tolist() != starts[3]
    assert asked.count(starts[2]) == (function is in_a_disc)  # for the vector of constraints
    assert memory["descent"]["told"] == len(memory["descent"]["log"]) == 0


@pytest.mark.parametrize("other", [Scipy("Powell"), Scipy("Nelder-Mead", {"maxfev": 5})])
def test_a_replay_that_goes_another_way_starts_again_from_the_best_point(other):
    driven = Driven(Scipy("Nelder-Mead"))
    for _ in range(30):
        driven.step()
    best = driven.state.genomes[0].copy()
    driven.restore()
    driven.algorithm = other
    driven.step()
    assert other.metrics(driven.state) == {"descents": 2, "failed_replays": 1}
    assert driven.state.memory["descent"]["start"].tolist() == best.tolist()


def test_an_exception_in_the_library_surfaces_with_its_traceback():
    class Faulty(Adapter):
        def search(self, objective, seed):
            objective.merit(objective.start / 2)
            return 1 / 0

    driven = Driven(Faulty())
    driven.step()
    with pytest.raises(ZeroDivisionError) as raised:
        driven.step()
    assert "1 / 0" in "".join(traceback.format_exception(raised.value))


def test_a_library_that_asks_for_nothing_new_or_for_nan_is_restarted():
    class Stuck(Adapter):
        def search(self, objective, seed):
            while True:
                objective.merit(objective.start * (1 if seed % 2 else np.nan))

    driven = Driven(Stuck())
    assert all(np.isfinite(driven.step()).all() for _ in range(8))
    assert driven.state.memory["descents"] == 9


def test_a_library_that_is_paused_with_its_own_filters_does_not_affect_the_caller():
    class Filtering(Adapter):
        def search(self, objective, seed):
            with warnings.catch_warnings(), np.errstate(all="raise"):
                warnings.simplefilter("error")
                objective.merit(objective.start / 2)
            warnings.warn("the library's", stacklevel=1)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        drivens = Driven(Filtering()), Driven(Filtering())
        for driven in drivens * 5:
            driven.step()
            np.log(np.zeros(1))
    assert {str(own.message) for own in caught} == {"divide by zero encountered in log"}


def test_a_warning_of_the_objective_is_shown_once_as_usual():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        minimize(lambda x: bowl(x) + np.exp(np.log(0.0)), BOX, "Nelder-Mead", 20)
    assert len(caught) == 1


@each_method
def test_a_thread_ends_with_its_state(method):
    before, driven = library_threads(), Driven(Scipy(method))
    driven.step()
    (thread,) = set(library_threads()) - set(before)
    del driven
    assert not thread.is_alive()


def test_the_objective_may_use_cobyqa_too():
    def nested(x):
        return optimize.minimize(bowl, x, method="COBYQA", options={"maxfev": 2}).fun

    assert len(minimize(nested, BOX, "COBYQA", 10)[1]) == 10


def test_options_reach_the_method():
    assert len(Driven(Scipy(options={"popsize": 4, "maxiter": 1e3})).step()) == 11
    rough, fine = (minimize(bowl, BOX, "nelder-mead", 300, {"tol": tol}) for tol in (0.1, 1e-9))
    assert fine[0].best_value < 1e-12 < rough[0].best_value


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("name=neldermead", "Did you mean Nelder-Mead?"),
        ("name=BFGS", "no algorithm.name=BFGS"),
        ("options.popsze=3", "Did you mean popsize?"),
        ("name=slsqp options.popsize=3", "SLSQP has no algorithm.options.popsize"),
        ("name=tnc options.maxcgit=3", "Did you mean maxCGit?"),
        ("options.workers=2", "cannot be set"),
        ("options.strategy=best9", "valid mutation strategy"),
        ("options.polish=no", "true or false"),
        ("name=powell options.xtol=small", "Powell does not accept"),
    ],
)
def test_a_wrong_name_or_option_is_refused(arguments, message, capfd):
    keys = [f"algorithm.{argument}" for argument in arguments.split()]
    assert message in refusal(capfd, "run", "problem=sphere", "algorithm=scipy", *keys)


def test_scipy_is_imported_only_on_use_and_leaves_the_filters_alone():
    script = """
    import sys, warnings
    from islands.adapters.scipy.algorithm import Scipy
    from islands.spaces.box import Box
    assert "scipy.optimize" not in sys.modules
    filters = list(warnings.filters)
    Scipy().check(Box([0], [1]), 1)
    assert "scipy.optimize" in sys.modules and warnings.filters == filters
    """
    assert python(script) == ""


@pytest.mark.usefixtures("blank_store")
@pytest.mark.slow
def test_a_run_on_ray_is_resumed_from_the_command_line():
    config = {"problem": "rosenbrock", "algorithm": "scipy", "algorithm.name": "l-bfgs-b"}
    config |= {"islands": 2, "seed": 3, "migration.every": 2}
    arguments = [f"{key}={value}" for key, value in config.items()]
    fresh("run", *arguments, "runtime.actors=2", "stop.evaluations=555")
    resumed = fresh("resume", "last", "stop.evaluations=3000")
    assert resumed["fingerprint"] == quick(config | {"stop.evaluations": 3000}).fingerprint
