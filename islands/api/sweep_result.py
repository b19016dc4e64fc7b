import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from islands.analysis import report
from islands.analysis.trial import Trial, label
from islands.analysis.verdict import Ranking, judge
from islands.api.trials import trial_files
from islands.core.types import Plain
from islands.tracking import layout

IN_VERDICT = "in_verdict"
"""False in the row of a run that `tune` used to search, and not to confirm."""


@dataclass(frozen=True)
class Sweep:
    """Runs and the verdict on them."""

    id: str | None
    leader: Plain | None
    """None if the problems have no setting in common."""
    ties: list[Plain]
    notes: list[str]
    verdict: str = field(repr=False)
    _trials: Sequence[Trial] = field(repr=False, compare=False)
    _rankings: Sequence[Ranking] = field(repr=False, compare=False)

    @classmethod
    def of(
        cls,
        id: str | None,
        trials: Sequence[Trial],
        *,
        by: str | None = None,
        budget: int | None = None,
        notes: Sequence[str] = (),
    ) -> "Sweep":
        rankings = judge([t for t in trials if t.row.get(IN_VERDICT, True)], by, budget)
        last = rankings[-1]
        if any(IN_VERDICT in trial.row for trial in trials):
            last.notes = [note for note in last.notes if "grid's edge" not in note]
        last.notes += notes
        is_overall = len(rankings) == 1 or last.rules is None
        return cls(
            id,
            last.leader.point if is_overall else None,
            [tie.point for tie in last.ties] if is_overall else [],
            list(dict.fromkeys(note for ranking in rankings for note in ranking.notes)),
            report.to_text(rankings),
            trials,
            rankings,
        )

    @functools.cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run: the swept keys, `seed`, `status` and the result's scalars."""
        return pd.DataFrame(self._run_rows())

    @functools.cached_property
    def settings(self) -> pd.DataFrame:
        """A row for each setting on each problem, best first."""
        return pd.DataFrame(report.setting_rows(self._rankings))

    def to_dict(self) -> Plain:
        """What `--json` prints."""
        public = {k: getattr(self, k) for k in ("id", "leader", "ties", "notes", "verdict")}
        return public | {"settings": report.setting_rows(self._rankings), "runs": self._run_rows()}

    def csv(self, table: str) -> str:
        """The "runs" or the "settings", safe to open in a spreadsheet."""
        return report.to_csv(self.to_dict()[table])

    def pictures(self) -> dict[str, bytes]:
        from islands.analysis.sweep_plots import sweep_pictures

        return sweep_pictures(self._rankings)

    def files(self) -> dict[str, bytes]:
        """What a person would open."""
        texts = {f"{table}.csv": self.csv(table) for table in ("runs", "settings")}
        texts["verdict.txt"] = self.verdict + "\n"
        return {name: text.encode() for name, text in texts.items()} | self.pictures()

    def record(self) -> tuple[dict[str, bytes], Plain]:
        """The artifacts of the sweep's MLflow run, and its metrics and tags."""
        leader = self._rankings[-1].leader
        figures = {f"leader.{k}": v for k, v in leader.figures.items() if v is not None}
        metrics = {name: value for name, value in figures.items() if math.isfinite(value)}
        metrics |= {"runs": len(self._trials), "ties": len(self.ties)}
        # Indented, so that MLflow's markdown shows it as it is.
        lines = [line for ranking in self._rankings[-1:] for line in report.conclusion(ranking)]
        tags = {layout.DESCRIPTION: "".join(f"    {line}\n" for line in lines)}
        if self.leader is not None:
            tags[layout.BEST] = label(self.leader)
        return self.files() | trial_files(self._trials), {"metrics": metrics, "tags": tags}

    def _run_rows(self) -> list[Plain]:
        return [t.point | {"seed": t.settings["seed"]} | t.row for t in self._trials]
