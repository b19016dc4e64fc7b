"""`islands.tune`: Optuna proposes settings, they race, and fresh seeds confirm the best."""

import contextlib
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from optuna import distributions

from islands.analysis.statistics import percentiles
from islands.analysis.trial import Trial, is_problem_key, label
from islands.analysis.verdict import rules_for
from islands.api.campaign import Campaign, Job, jobs_of
from islands.api.runs import NoticesOnly
from islands.api.sweep_result import IN_VERDICT, Sweep
from islands.api.sweeps import conclude, with_counts
from islands.config.grid import MOST_RUNS, Grid, Interval
from islands.config.overrides import flatten
from islands.config.plan import Entry, Plan
from islands.config.request import Request
from islands.config.run_config import Composer
from islands.core.types import Plain
from islands.errors import BadInput
from islands.runtime.executor import Watcher
from islands.storage.folder import Folder

TUNE_COUNTS = {"trials": 40, "seeds": 8, "confirm": 30}
ROUND = 8
"""Settings proposed at once. It is fixed, so that the search does not depend on the CPUs."""
FINALISTS = 3


def tune(
    config: Mapping[str, Any] | None = None,
    ranges: Mapping[str, Sequence[Any] | Interval] | None = None,
    *,
    trials: int | None = None,
    seeds: int | None = None,
    confirm: int | None = None,
    config_dir: str | Path | None = None,
) -> Sweep:
    """Search ranges of settings. Each range is an `islands.Interval` or a list of choices."""
    composer = Composer(config_dir)
    overrides = with_counts(flatten(config or {}), trials=trials, seeds=seeds, confirm=confirm)
    grid = flatten(ranges or {})
    request = Request.read("tune", overrides, grid, TUNE_COUNTS, composer.catalogue)
    return run_tuning(Plan(request, composer), NoticesOnly())


@dataclass
class _Candidate:
    parameters: Plain
    entry: Entry | None
    """None where the values do not go together."""
    trials: list[Trial] = field(default_factory=list)


def run_tuning(plan: Plan, watcher: Watcher, folder: Folder | None = None) -> Sweep:
    search, counts = _Search(plan), plan.request.counts
    watcher.notice(
        f"Trying {counts['trials']} settings on up to {counts['seeds']} seeds, and then the best "
        f"on {counts['confirm']} fresh seeds."
    )
    campaign = Campaign(plan.request, search.corners, watcher, folder, search.defaults)
    campaign.expected_runs = search.expected_runs
    with campaign.open():
        with campaign.running() as run_all:
            search.race(run_all, campaign)
            finalists = search.finalists()
            searched = [trial for candidate in search.candidates for trial in candidate.trials]
            fresh = range(search.seeds.stop, search.seeds.stop + counts["confirm"])
            jobs = jobs_of(plan.composer, finalists, fresh)
            campaign.expected_runs = len(searched) + len(jobs)
            confirming = run_all(jobs)
        for trials, in_verdict in ((searched, False), (confirming, True)):
            for trial in trials:
                trial.row[IN_VERDICT] = in_verdict
        dropped = sum(len(candidate.trials) < counts["seeds"] for candidate in search.candidates)
        note = (
            f"The search tried {len(search.candidates)} settings, dropped {dropped} early, and "
            f"chose {label(finalists[0].point)}. This verdict rests on fresh seeds alone, and "
            "includes the defaults."
        )
        return conclude(campaign, searched + confirming, [note])


class _Search:
    def __init__(self, plan: Plan) -> None:
        self._plan, request = plan, plan.request
        self._distributions = _distributions(request.grid)
        self.corners = plan.entries()
        self.defaults: list[Entry] = []
        """The setting with none of the tuned keys, if that can be run."""
        with contextlib.suppress(BadInput):
            entry = plan.entry_at({})
            point = {key: entry.config.settings.get(key) for key in request.grid}
            self.defaults.append(entry._replace(point=point))
        self.seeds = range(s := self.corners[0].config.spec.seed, s + request.counts["seeds"])
        self._few = min(len(self.seeds), max(2, len(self.seeds) // 4))
        self.candidates: list[_Candidate] = []
        trials, confirm = request.counts["trials"], request.counts["confirm"]
        self.expected_runs = runs = trials * len(self.seeds) + (FINALISTS + 1) * confirm
        if runs > MOST_RUNS:
            raise BadInput(f"That is up to {runs:,} runs; the limit is {MOST_RUNS:,}.")

    def race(self, run_all: Callable[[Sequence[Job]], list[Trial]], campaign: Campaign) -> None:
        """Each setting first runs a few seeds. Only the better half runs the rest."""
        self._comparable = campaign.comparable

        def run(candidates: list[_Candidate], seeds: range) -> None:
            running = [(c, c.entry) for c in candidates if c.entry is not None]
            trials = run_all(jobs_of(self._plan.composer, [entry for _, entry in running], seeds))
            for place, (candidate, _) in enumerate(running):
                candidate.trials += trials[place :: len(running)]

        total = self._plan.request.counts["trials"]
        for done in range(0, total, ROUND):
            new = self._propose(min(ROUND, total - done), done)
            self.candidates += new
            run(new, self.seeds[: self._few])
            ranks = self._mean_ranks(self._few)
            new_ranks = ranks[len(ranks) - len(new) :]
            bar = np.quantile(ranks, 0.5, method="lower")
            better = [c for c, rank in zip(new, new_ranks, strict=True) if rank <= bar]
            run(better, self.seeds[self._few :])

    def finalists(self) -> list[Entry]:
        best = [c.entry for c in self._in_order() if c.entry is not None][:FINALISTS]
        if not best:
            raise BadInput("None of the settings that were tried can be run.")
        return best + [own for own in self.defaults if all(e.point != own.point for e in best)]

    def _mean_ranks(self, seeds: int) -> list[float]:
        """Among the candidates that have run that many seeds. The others get infinity."""
        trials = [t for c in self.candidates if len(c.trials) >= seeds for t in c.trials[:seeds]]
        if not trials:
            return [math.inf] * len(self.candidates)
        trials = self._comparable(trials)
        rules, _ = rules_for(trials, None, None)
        places = percentiles(np.array([rules.score(trial) for trial in trials]))
        means = iter(places.reshape(-1, seeds).mean(axis=1).tolist())
        return [next(means) if len(c.trials) >= seeds else math.inf for c in self.candidates]

    def _in_order(self) -> list[_Candidate]:
        ranks = zip(self._mean_ranks(len(self.seeds)), self._mean_ranks(self._few), strict=True)
        return [c for _, c in sorted(zip(ranks, self.candidates, strict=True), key=lambda p: p[0])]

    def _propose(self, count: int, done: int) -> list[_Candidate]:
        # Ranks change as runs come in, so each round has a new study.
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        seed = (self.seeds.start + done) % 2**32
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
        optuna.logging.set_verbosity(verbosity)
        for place, candidate in enumerate(self._in_order()):
            known: Plain = {"params": candidate.parameters, "distributions": self._distributions}
            study.add_trial(optuna.trial.create_trial(value=place, **known))
        seen = {json.dumps(c.entry.point) for c in self.candidates if c.entry}
        new: list[_Candidate] = []
        for _ in range(10 * count):
            candidate = self._candidate(study.ask(self._distributions).params)
            if (point := json.dumps(candidate.entry and candidate.entry.point)) not in seen:
                seen.add(point)
                new.append(candidate)
            if len(new) == count:
                break
        return new

    def _candidate(self, parameters: Plain) -> _Candidate:
        point = {}
        for key, values in self._plan.request.grid.items():
            value = parameters[key]
            if not isinstance(values, Interval):
                value = values[value]
            elif isinstance(value, float):  # as short as a person would type it
                value = min(max(float(f"{value:.4g}"), values.low), values.high)
            point[key] = value
        try:
            return _Candidate(parameters, self._plan.entry_at(point))
        except BadInput:
            return _Candidate(parameters, None)


def _distributions(ranges: Grid) -> dict[str, distributions.BaseDistribution]:
    if not ranges:
        raise BadInput("Give a range to search, such as 'mutation.rate=interval(0.01,0.5)'.")
    found: dict[str, distributions.BaseDistribution] = {}
    for key, values in ranges.items():
        if is_problem_key(key):
            raise BadInput(f"{key} changes the problem, so it cannot be tuned.")
        if not isinstance(values, Interval):
            found[key] = distributions.CategoricalDistribution(range(len(values)))
        elif not values.low < values.high or (values.log and values.low <= 0):
            raise BadInput(f"The interval of {key} must rise, and on a log scale start above 0.")
        elif isinstance(values.low, int) and isinstance(values.high, int):
            found[key] = distributions.IntDistribution(values.low, values.high, values.log)
        else:
            found[key] = distributions.FloatDistribution(*values)
    return found
