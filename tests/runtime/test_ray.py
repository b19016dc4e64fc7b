import os
from pathlib import Path

import pytest
from helpers import fresh, quick, refusal, write

import islands
from islands.runtime.remote import SpreadGroup

TEXT = "EVOLUTION OF STRUCTURE, STEP BY STEP"


def on_ray(config):
    return islands.run({"tracking": "none"} | config)


@pytest.mark.parametrize("lag", [0, 2])
def test_the_number_of_actors_does_not_change_the_result(lag):
    config = {"islands": 7, "migration.lag": lag, "seed": 5}
    local = quick(config)
    for actors in (1, 2, 7):
        result = on_ray(config | {"runtime.actors": actors})
        assert len({island.process for island in result.islands}) == actors
        assert result.fingerprint == local.fingerprint
        assert result.history.equals(local.history) and result.migrations.equals(local.migrations)
    arguments = [f"{key}={value}" for key, value in config.items()]
    assert (
        fresh("run", *arguments, "tracking=none", "runtime=local")["fingerprint"]
        == local.fingerprint
    )
    assert quick(config, seed=6).fingerprint != local.fingerprint


def test_a_planted_elite_crosses_between_four_processes():
    config = {"island.0.initial": [TEXT], "stop.target": None, "stop.generations": 31}
    result = on_ray(config | {"runtime.actors": 4})
    pids = {int(island.process.rpartition(":")[2]) for island in result.islands}
    assert len(pids - {os.getpid()}) == 4
    assert [island.best for island in result.islands] == [TEXT] * 4


def test_64_islands_share_two_cpus():
    result = on_ray({"islands": 64, "runtime.cpus": 2})
    assert result.best == TEXT and len({island.process for island in result.islands}) <= 2


def test_a_run_that_is_too_cheap_to_spread_gathers_with_the_same_result(monkeypatch):
    config = {"islands": 2, "migration.every": 1, "stop.target": None, "stop.generations": 5000}
    config |= {"population": 3, "migration.size": 0}
    groups = []
    spread = SpreadGroup.__init__
    monkeypatch.setattr(SpreadGroup, "__init__", lambda *own: (groups.append(own), spread(*own))[1])
    result = on_ray(config | {"runtime.cpus": 2})
    assert len(groups) == 1 and len({island.process for island in result.islands}) == 1
    assert result.fingerprint == quick(config).fingerprint


def test_ray_leaves_the_environment_as_it_was():
    islands.shutdown()
    before = {name: os.environ.get(name) for name in ("HOME", "RAY_AUTH_TOKEN")}
    on_ray({})
    assert {name: os.environ.get(name) for name in before} == before


def test_an_address_that_is_not_one_is_refused(capfd):
    capfd.readouterr()
    with pytest.raises(islands.BadInput, match="HOST:PORT"):
        on_ray({"runtime.address": "nonsense"})
    assert "runtime.cpus" in refusal(capfd, "run", "runtime.cpus=0")


def test_an_exception_in_an_algorithm_on_an_actor_ends_the_run_with_its_traceback():
    code = """
from islands.algorithms.random_search import RandomSearch
class Faulty(RandomSearch):
    def tell(self, state, batch):
        return 1 / 0
"""
    write("conf/faulty.py", code)
    write("conf/algorithm/faulty.yaml", "_target_: faulty.Faulty")
    for count in (1, 2):
        config = {"algorithm": "faulty", "tracking": "none", "islands": count}
        with pytest.raises(islands.RunFailed, match=r"(?s)in tell.*ZeroDivisionError"):
            islands.run(config, config_dir="conf")


def test_an_objective_works_in_the_current_folder_after_a_run_in_another(monkeypatch):
    on_ray({"runtime.actors": 2})  # its actors are kept for the next run
    monkeypatch.chdir(write("second/value.txt", "7").parent)
    config = {"tracking": "none", "runtime.actors": 2}
    result = islands.minimize(
        lambda x: float(Path("value.txt").read_text()), [(0, 1)], evaluations=99, config=config
    )
    assert (result.best_value, result.failures) == (7, 0)
