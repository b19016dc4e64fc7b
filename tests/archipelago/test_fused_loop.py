from dataclasses import dataclass

import numpy as np
import psutil
import pytest
from helpers import spec_of, state_of

from islands.algorithms.de import DifferentialEvolution
from islands.archipelago.archipelago import Archipelago
from islands.archipelago.island import Island
from islands.problems.continuous import Sphere
from islands.spaces.box import Box


def outcome(spec):
    archipelago = Archipelago.in_one_process(spec)
    tables = archipelago.advance().records
    ending = archipelago.close()
    columns = {(t, name): np.asarray(c).tobytes() for t in tables for name, c in tables[t].items()}
    return ending.fingerprint, ending.failures, columns


def count_requests(monkeypatch):
    received, receive = [], Island.receive
    monkeypatch.setattr(Island, "receive", lambda *a: (received.append(1), receive(*a)))
    return received


@pytest.mark.parametrize(
    "config",
    [
        {"problem": "rastrigin", "algorithm": "de"},
        {"problem": "rosenbrock", "algorithm": "pso"},
        {"problem": "sentence"},
        {"problem": "trap"},
    ],
)
def test_the_compiled_loop_changes_no_bit(config, monkeypatch):
    spec, received = spec_of(config | {"stop.evaluations": 9_001}), count_requests(monkeypatch)
    compiled = outcome(spec)
    assert len(received) <= 2 * len(spec.islands)
    spec.problem.compiled = lambda: None
    assert outcome(spec) == compiled and len(received) > 80


def test_the_compiled_loop_records_failures():
    spec = spec_of({"problem": "sphere", "stop.generations": 30})
    spec.problem.space = Box([-6e153] * 10, [8e153] * 10)  # some squares overflow
    compiled = outcome(spec)
    spec.problem.compiled = lambda: None
    assert outcome(spec) == compiled and any(f["evaluation"] > 50 for f in compiled[1])


def test_a_subclass_that_changes_a_step_is_not_passed_over():
    class Shifted(Sphere):
        def evaluate(self, genomes):
            return super().evaluate(genomes - 1)

    @dataclass(frozen=True)
    class Forgetful(DifferentialEvolution):
        def tell(self, state, batch):
            pass

    assert Shifted(2).compiled() is None and Sphere(2).compiled() is not None
    assert Forgetful(0.5, 0.5).compiled(state_of([], [], Sphere(2).space)) is None


def test_the_compiled_loop_frees_its_arrays():
    config = {"problem": "onemax", "problem.dimension": 2000, "stop.target": None, "islands": 1}
    outcome(spec_of(config | {"stop.generations": 10}))
    before = psutil.Process().memory_info().rss
    outcome(spec_of(config | {"stop.generations": 2000}))  # it makes 200 MB of offspring
    assert psutil.Process().memory_info().rss - before < 50e6
