"""From trials to a verdict: within each problem, and then across the problems."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from islands.analysis import statistics
from islands.analysis.statistics import Against
from islands.analysis.trial import Trial, is_problem_key, label, shown
from islands.core.types import Floats, Plain
from islands.errors import BadInput, did_you_mean

TO_TARGET = {"evaluations_to_target": "evaluations", "generations_to_target": "generation"}
MEASURES = (*TO_TARGET, "best_value", "mean_value", "seconds_evolving")


class Rules(NamedTuple):
    """How the runs on one problem are ranked."""

    by: str
    budget: float
    target: float | None

    def score(self, trial: Trial) -> tuple[float, float, float]:
        """Lowest is best: runs that count, then the rest by violation and value, failures last."""
        violation, value = trial.best_at(self.budget)
        measure = self.measure(trial)
        return (0, 0, measure) if math.isfinite(measure) else (1, violation, value)

    def measure(self, trial: Trial) -> float:
        """The number to minimise, or infinity for a run that has none."""
        if self.by == "seconds_evolving":
            missed = self.target is not None and not self.is_solved(trial)
            return math.inf if missed else float(trial.row[self.by] or math.inf)
        if self.by == "mean_value":
            return trial.mean_until(self.budget)
        if self.by in TO_TARGET and self.target is not None:
            return trial.reaches(self.target, self.budget, TO_TARGET[self.by])
        violation, value = trial.best_at(self.budget)
        # A run stops at its target, so what lies beyond it was not searched for equally.
        floor = -math.inf if self.target is None else trial.sign * self.target
        return max(value, floor) if violation == 0 else math.inf

    def is_solved(self, trial: Trial) -> bool:
        return self.target is not None and trial.reaches(self.target, self.budget) < math.inf


@dataclass
class Setting:
    point: Plain
    trials: list[Trial]
    ranks: list[Floats]
    """Its runs' percentiles, on each problem."""
    against: Against = field(init=False)
    figures: Plain = field(default_factory=dict)
    """On one problem: the median, its interval and the count of runs solved."""


@dataclass
class Ranking:
    """The settings, leader first, on one problem or (with no `rules`) across several."""

    problem: str
    rules: Rules | None
    settings: list[Setting]
    notes: list[str]

    @property
    def leader(self) -> Setting:
        return self.settings[0]

    @property
    def ties(self) -> list[Setting]:
        return [setting for setting in self.settings[1:] if not setting.against.is_worse]


def judge(
    trials: Sequence[Trial], by: str | None = None, budget: int | None = None
) -> list[Ranking]:
    """A ranking for each problem. With several, the last ranks across them, if that can be done."""
    if by is not None and by not in MEASURES:
        raise BadInput(f"Runs cannot be ranked by {by}. {did_you_mean(by, MEASURES)}")
    blocks = grouped(trials, lambda trial: trial.problem)
    rankings = [_on_one_problem(block, by, budget) for block in blocks]
    return rankings + (_across(rankings) if len(rankings) > 1 else [])


def grouped(trials: Iterable[Trial], key: Callable[[Trial], object]) -> list[list[Trial]]:
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(json.dumps(key(trial), sort_keys=True), []).append(trial)
    return list(groups.values())


def rules_for(
    trials: Sequence[Trial], by: str | None, budget: int | None
) -> tuple[Rules, list[str]]:
    notes, sign = [], trials[0].sign
    targets = {trial.settings["stop.target"] for trial in trials}
    target = max(targets - {None}, key=lambda value: sign * value, default=None)
    if len(targets) > 1:
        notes.append(f"The targets differ, so every run is judged by the easiest, {target:g}.")
    if by in TO_TARGET and target is None:
        raise BadInput(f"Runs with no stop.target cannot be ranked by {by}.")
    budgets = {trial.row["budget"] or math.inf for trial in trials if len(trial.curve["value"])}
    smallest = min(budgets, default=math.inf)
    if budget is not None and not 1 <= budget <= smallest:
        raise BadInput(f"The budget must be from 1 to {smallest:,}, the smallest of these runs.")
    if budget is not None:
        notes.append(f"Every run is cut at {budget:,} evaluations, as asked.")
    elif len(budgets) > 1:
        notes.append(
            f"Budgets differ, so every run is cut at the smallest: {smallest:,} evaluations."
        )
    if by == "seconds_evolving":
        notes.append("The seconds are those of whole runs, and depend on the machine's load.")
    for yardstick in [trial.yardstick for trial in trials if trial.yardstick][:1]:
        point = ", ".join(f"{value:.6g}" for value in yardstick["reference"])
        notes.append(f"The values are hypervolumes, all from the reference point ({point}).")
    usual = "mean_value" if trials[0].changes else "best_value"
    by = by or (usual if target is None else "evaluations_to_target")
    return Rules(by, budget or smallest, target), notes


def _on_one_problem(trials: list[Trial], by: str | None, budget: int | None) -> Ranking:
    rules, notes = rules_for(trials, by, budget)
    places = statistics.percentiles(np.array([rules.score(trial) for trial in trials]))
    place_of = dict(zip(map(id, trials), places, strict=True))
    settings = []
    for group in grouped(trials, lambda trial: trial.point):
        setting = Setting(group[0].point, group, [np.array([place_of[id(t)] for t in group])])
        setting.figures = _figures(group, rules)
        settings.append(setting)
    if failed := sum(trial.row["status"] == "failed" for trial in trials):
        notes.append(f"{failed:,} of {len(trials):,} runs failed, and rank last.")
    if rules.by in TO_TARGET and not any(setting.figures["solved"] for setting in settings):
        notes.append("No run reached the target, so the order is that of the best values.")
    swept = {key: value for key, value in trials[0].point.items() if is_problem_key(key)}
    name = label({"problem": trials[0].settings["problem"]} | swept)
    return _ranked(name, rules, settings, notes)


def _figures(trials: list[Trial], rules: Rules) -> Plain:
    median, low, high = statistics.median_with_interval(np.array(list(map(rules.measure, trials))))
    sign = trials[0].sign
    if rules.by.endswith("_value") and sign < 0:
        median, low, high = -median, -high, -low
    best = sign * float(np.median([trial.best_at(rules.budget)[1] for trial in trials]))
    solved = None if rules.target is None else sum(map(rules.is_solved, trials))
    return {"median": median, "low": low, "high": high, "solved": solved, "median_best": best}


def _across(rankings: list[Ranking]) -> list[Ranking]:
    """Settings are compared within each problem, and the evidence is added up."""

    def applying(point: Plain) -> frozenset[tuple[str, str]]:
        pairs = ((key, json.dumps(v)) for key, v in point.items() if v is not None)
        return frozenset(pair for pair in pairs if not is_problem_key(pair[0]))

    by_problem = [{applying(s.point): s for s in ranking.settings} for ranking in rankings]
    points = {key: s.point for settings in by_problem for key, s in settings.items()}
    settings, left_out = [], 0
    for key, point in points.items():
        if any(key < other for other in points):
            continue
        # A problem to which a key does not apply has the same runs for each of its values.
        found = [[s for k, s in own.items() if k <= key] for own in by_problem]
        if not all(found):
            left_out += 1
            continue
        parts = [matches[0] for matches in found]
        point = {name: value for name, value in point.items() if not is_problem_key(name)}
        trials = [trial for part in parts for trial in part.trials]
        settings.append(Setting(point, trials, [part.ranks[0] for part in parts]))
    notes = [f"{left_out} settings that did not run on every problem are left out."]
    name = f"all {len(rankings)} problems"
    return [_ranked(name, None, settings, notes if left_out else [])] if settings else []


def _ranked(
    problem: str, rules: Rules | None, settings: list[Setting], notes: list[str]
) -> Ranking:
    _, comparisons = statistics.against_leader([setting.ranks for setting in settings])
    for setting, against in zip(settings, comparisons, strict=True):
        setting.against = against
    in_order = sorted(settings, key=lambda setting: setting.against.mean_rank)
    if undecidable := sum(not setting.against.is_decidable for setting in in_order[1:]):
        which = "any setting" if undecidable == len(settings) - 1 else f"{undecidable} of them"
        notes.append(
            f"Too few seeds to call {which} worse: {len(settings)} settings need at least "
            f"{statistics.seeds_needed(len(settings), len(settings[0].ranks))} each."
        )
    is_by_time = rules is not None and rules.by == "seconds_evolving"
    notes += [] if is_by_time else _uncounted_work(in_order)
    return Ranking(problem, rules, in_order, notes + _edges(in_order))


def _uncounted_work(settings: list[Setting]) -> list[str]:
    """Equal evaluations are equal effort only between searches that do the same besides."""
    works = [sorted({work for t in own.trials for work in t.uncounted}) for own in settings]
    if all(own == works[0] for own in works):
        return []
    first_in: dict[str, str] = {}
    for setting, own in zip(settings, works, strict=True):
        for work in own:
            first_in.setdefault(work, label(setting.point, short=True))
    listed = "; ".join(f"{work}, in {name}" for work, name in first_in.items())
    return [
        f"Some work is not counted as evaluations ({listed}), so this is not a comparison at equal "
        "effort. To compare by time, give a stop.target and use `compare --by seconds_evolving`."
    ]


def _edges(settings: list[Setting]) -> list[str]:
    notes = []
    for key, value in settings[0].point.items():
        values = {s.point[key] for s in settings if type(s.point[key]) in (int, float)}
        if len(values) > 1 and value in (min(values), max(values)):
            side = "smallest" if value == min(values) else "largest"
            notes.append(
                f"The leader is on the grid's edge: {key}={shown(value)} is the {side} value tried."
            )
    return notes
