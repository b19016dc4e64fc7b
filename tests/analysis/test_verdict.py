import io
import itertools
import math

import numpy as np
import pytest
from helpers import QUICK, REPOSITORY
from PIL import Image

import islands
from experiments.verdict_errors import PROBLEMS, SEEDS, false_alarms, found
from islands.analysis import report, statistics
from islands.analysis.trial import CURVE_COLUMNS, Trial
from islands.analysis.verdict import judge
from islands.errors import BadInput


def trial(point, *steps, target=None, budget=1000, maximize=False, problem="p"):
    """Each step is (evaluations, value). A trial with none has failed."""
    rows = np.array([(at, at // 10, value, 0) for at, value in steps], float).reshape(-1, 4)
    row = {"budget": budget, "status": "finished" if steps else "failed"}
    settings = {"problem": problem, "stop.target": target}
    return Trial(point, settings, maximize, row, dict(zip(CURVE_COLUMNS, rows.T, strict=True)))


def order(ranking):
    return [setting.point["x"] for setting in ranking.settings]


def test_equal_settings_are_seldom_called_worse_and_a_worse_one_is_found():
    assert false_alarms(100) <= 0.06 and found(25) >= 0.8
    assert found(25, settings=2, problems=24, seeds=1) >= 0.8


@pytest.mark.slow
@pytest.mark.parametrize(("problems", "seeds"), list(itertools.product(PROBLEMS, SEEDS)))
def test_equal_settings_are_seldom_called_worse_however_many_problems_and_seeds(problems, seeds):
    assert false_alarms(2000, settings=2, problems=problems, seeds=seeds, has_ties=False) <= 0.06


@pytest.mark.parametrize(("wins", "p"), [(16, 0.1516), (17, 0.0639), (18, 0.0227)])
def test_one_seed_on_each_problem_gives_the_sign_test(wins, p):
    trials = [
        trial({"problem": n, "x": x}, (1, (x == "a") != (n < wins)), problem=n)
        for n in range(24)
        for x in "ab"
    ]
    other = judge(trials)[-1].settings[1].against
    assert other.p == pytest.approx(p, abs=1e-4) and other.is_worse == (wins == 18)
    assert other.leader_wins == pytest.approx(wins / 24)


def test_the_normal_approximation_agrees_with_the_exact_test(monkeypatch):
    rng = np.random.default_rng(0)
    sizes = [(3, 3), (6, 5), (2, 4), (6, 6), (5, 5), (6, 6)]
    samples = [[rng.integers(9, size=own[k]) + k * 1.0 for own in sizes] for k in range(2)]
    exact = statistics.against_leader(samples)
    monkeypatch.setattr(statistics, "MOST_EXACT", 0)
    statistics._smallest_p.cache_clear()
    approximate = statistics.against_leader(samples)
    statistics._smallest_p.cache_clear()
    worse = 1 - exact[0]
    assert 0.001 < exact[1][worse].p == pytest.approx(approximate[1][worse].p, rel=0.1)


def test_a_verdict_says_when_a_search_does_work_that_is_not_counted():
    config = QUICK | {"problem": "tsp", "problem.data": REPOSITORY / "tests/data/scatter.tsp"}
    config |= {"population": 10, "stop.evaluations": 100}
    mixed = islands.sweep(config, {"algorithm": ["eax", "generational"]}, seeds=1)
    assert (
        "not counted as evaluations (trial children and 2-opt moves, in algorithm=eax)"
        in mixed.verdict
    )
    assert "not counted" not in islands.sweep(config, {"islands": [1, 2]}, seeds=1).verdict


def test_every_problem_has_its_pictures_under_its_name_and_whole_titles():
    config = QUICK | {"problem": "trap", "islands": 1, "stop.generations": 1, "stop.target": None}
    grid = {"problem.dimension": list(range(4, 40, 4)), "problem.block": [2]}
    pictures = islands.sweep(config, grid, seeds=1).pictures()
    assert len(pictures) == 18 and "convergence_trap_dimension_36_block_2.png" in pictures
    for content in pictures.values():
        top = np.array(Image.open(io.BytesIO(content)).convert("L"))[:70]
        assert top.min() < 99 and top[:, [0, 1, -2, -1]].min() == 255  # no text touches an edge


def test_misses_rank_below_all_hits_by_value_and_failures_last():
    trials = [
        trial({"x": "failed"}, target=0),
        trial({"x": "far"}, (1, 9), target=0),
        trial({"x": "near"}, (999, 1), target=0),
        trial({"x": "slow"}, (1000, 0), target=0),
        trial({"x": "quick"}, (5, 0), target=0),
    ]
    (ranking,) = judge(trials)
    assert order(ranking) == ["quick", "slow", "near", "far", "failed"]
    assert "1 of 5 runs failed" in ranking.notes[0]


def test_larger_is_better_when_maximising():
    trials = [trial({"x": x}, (1, x + i), maximize=True) for x in (10, 20) for i in range(7)]
    (ranking,) = judge(trials)
    figures = ranking.leader.figures
    assert (figures["low"], figures["median"], figures["high"]) == (20, 23, 26)
    assert not ranking.ties and ranking.settings[1].against.leader_wins == 1


def test_every_run_is_cut_at_the_smallest_budget_or_the_one_asked_for():
    trials = [
        trial({"x": "long"}, (1, 7), (500, 5), (2000, 0), budget=5000),
        trial({"x": "short"}, (1, 8), (1000, 4)),
    ]
    (ranking,) = judge(trials)
    assert order(ranking) == ["short", "long"] and "cut at the smallest: 1,000" in ranking.notes[0]
    assert order(judge(trials, budget=999)[0]) == ["long", "short"]
    with pytest.raises(BadInput, match="1,000"):
        judge(trials, budget=1001)
    with pytest.raises(BadInput, match=r"no stop\.target"):
        judge(trials, by="evaluations_to_target")


@pytest.mark.parametrize(("seeds", "ties"), [(3, 1), (4, 0)])
def test_too_few_seeds_call_nothing_worse(seeds, ties):
    (ranking,) = judge([trial({"x": x}, (1, x)) for x in (1, 2) for _ in range(seeds)])
    assert len(ranking.ties) == ties
    assert any("Too few seeds" in note and "least 4" in note for note in ranking.notes) == ties


@pytest.mark.parametrize(("best", "is_on_edge"), [(1, True), (2, False), (3, True)])
def test_a_leader_on_the_edge_is_noted(best, is_on_edge):
    (ranking,) = judge([trial({"x": x}, (1, abs(x - best))) for x in (1, 2, 3)])
    assert any("edge" in note for note in ranking.notes) == is_on_edge


def test_problems_are_ranked_within_and_then_across_whatever_their_scales():
    values = {"big": {"a": 9e9, "b": 1e9}, "small": {"a": 1, "b": 2}, "tiny": {"a": 0, "b": 1e-9}}
    trials = [
        trial({"problem": problem, "x": x}, (1, value), problem=problem)
        for problem, own in values.items()
        for x, value in own.items()
    ]
    rankings = judge(trials)
    assert [order(ranking)[0] for ranking in rankings] == ["b", "a", "a", "a"]
    assert rankings[-1].leader.point == {"x": "a"} and "all 3 problems" in report.to_text(rankings)


def test_the_interval_of_the_median_is_the_textbooks():
    assert statistics.median_with_interval(np.arange(1.0, 31)) == (15.5, 10, 21)
    assert math.isnan(statistics.median_with_interval(np.arange(5.0))[1])


def test_text_stays_text_in_a_spreadsheet():
    assert report.to_csv([{"a": "=1+1", "b": -2, "c": "ok"}]).splitlines()[1] == "'=1+1,-2,ok"
