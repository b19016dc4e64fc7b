"""The pictures of a verdict."""

import functools
import math
import re
import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import EngFormatter, PercentFormatter

from islands.analysis.figures import plain_ticks, render, scale_values
from islands.analysis.report import cell, grid_of, measure_name, standing, varied_keys
from islands.analysis.trial import label
from islands.analysis.verdict import Ranking, Rules, Setting
from islands.core.types import Indices
from islands.problems.problem import NewFigure

MOST_CURVES, MOST_LABELLED_CELLS = 7, 150
TITLE_WIDTH, LONGEST_NAME = 64, 120


def sweep_pictures(rankings: Sequence[Ranking]) -> dict[str, bytes]:
    """Those of each problem. Where there are several, the files are named after them."""
    problems = [(ranking, ranking.rules) for ranking in rankings if ranking.rules is not None]
    files: dict[str, bytes] = {}
    for number, (ranking, rules) in enumerate(problems, 1):
        words = re.findall(r"[A-Za-z0-9_.-]+", re.sub(r"\bproblem[.=]", "", ranking.problem))
        suffix = f"_{'_'.join(words)[-LONGEST_NAME:]}" if len(problems) > 1 else ""
        suffix += f"_{number}" * (f"heat_map{suffix}.png" in files)
        files |= render(functools.partial(_draw, ranking, rules, suffix))
    return files


def _draw(ranking: Ranking, rules: Rules, suffix: str, new_figure: NewFigure) -> None:
    _heat_map(new_figure(f"heat_map{suffix}").subplots(), ranking)
    _convergence(new_figure(f"convergence{suffix}").subplots(), ranking, rules)
    if rules.target is not None:
        _solved(new_figure(f"solved{suffix}").subplots(), ranking, rules, rules.target)


def _set_title(axes: Axes, *lines: str) -> None:
    axes.set_title("\n".join(textwrap.fill(line, TITLE_WIDTH) for line in lines), size=10)


def _heat_map(axes: Axes, ranking: Ranking) -> None:
    rows, columns, cells = grid_of(ranking)
    ranks = np.full((len(rows), len(columns)), math.nan)
    row_at, column_at = ({name: i for i, name in enumerate(names)} for names in (rows, columns))
    for (row, column), setting in cells.items():
        y, x, rank = row_at[row], column_at[column], setting.against.mean_rank
        ranks[y, x] = rank
        if len(cells) <= MOST_LABELLED_CELLS:
            color = "white" if rank > 0.5 else "black"
            axes.text(x, y, cell(setting), ha="center", va="center", color=color, size=8)
        if style := {"leader": "-", "tie": ":"}.get(standing(ranking, setting)):
            box = Rectangle((x - 0.46, y - 0.44), 0.92, 0.88, fill=False, lw=2, ls=style, ec="red")
            axes.add_patch(box)
    image = axes.imshow(ranks, cmap="viridis_r", vmin=0, vmax=1, aspect="auto")
    axes.figure.colorbar(image, ax=axes, label="mean rank of the runs (0 is best)")
    for axis, names in ((axes.xaxis, columns), (axes.yaxis, rows)):
        step = math.ceil(len(names) / 20)
        axis.set_ticks(range(0, len(names), step), names[::step])
    keys = varied_keys(ranking)
    axes.set(xlabel="".join(keys[-1:]), ylabel=", ".join(keys[:-1]))
    key = "solid: the leader; dotted: cannot be told from it"
    _set_title(axes, ranking.problem, f"median {measure_name(ranking)}", key)


def _drawn(ranking: Ranking) -> list[tuple[str, Setting]]:
    """The leader, the last, and settings evenly between them."""
    count, keys = len(ranking.settings), varied_keys(ranking)
    places = np.unique(np.linspace(0, count - 1, MOST_CURVES).round().astype(int))
    chosen = [ranking.settings[place] for place in places]
    return [(label({key: s.point[key] for key in keys}, short=True), s) for s in chosen]


def _budgets(ranking: Ranking, rules: Rules) -> Indices:
    trials = [trial for setting in ranking.settings for trial in setting.trials]
    end = min(rules.budget, max(trial.row["evaluations"] or 1 for trial in trials))
    start = min(max(trial.settings["population"] for trial in trials), end / 10)
    return np.unique(np.geomspace(max(start, 1), max(end, 2), 300).round().astype(np.int64))


def _finish(axes: Axes, ranking: Ranking, title: str) -> None:
    axes.set(xscale="log", xlabel="evaluations")
    plain_ticks(axes.xaxis)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    some = len(ranking.settings) > MOST_CURVES
    heading = f"{MOST_CURVES} of {len(ranking.settings)} settings, best first" if some else None
    axes.legend(title=heading, fontsize=8, title_fontsize=8)
    _set_title(axes, ranking.problem, title)


def _convergence(axes: Axes, ranking: Ranking, rules: Rules) -> None:
    budgets, drawn = _budgets(ranking, rules), []
    for name, setting in _drawn(ranking):
        values = np.array([trial.feasible_values(budgets) for trial in setting.trials])
        bands = setting.trials[0].sign * np.quantile(values, [0.25, 0.5, 0.75], 0, method="nearest")
        low, median, high = np.where(np.isfinite(bands), bands, math.nan)
        (line,) = axes.plot(budgets, median, label=name)
        axes.fill_between(budgets, low, high, color=line.get_color(), alpha=0.2, lw=0)
        drawn += [low, high]
    axes.set_ylabel("best value")
    scale_values(axes, np.concatenate(drawn))
    _finish(axes, ranking, "the median, and the middle half of the runs")


def _solved(axes: Axes, ranking: Ranking, rules: Rules, target: float) -> None:
    budgets, first = _budgets(ranking, rules), math.inf
    for name, setting in _drawn(ranking):
        costs = np.sort([trial.reaches(target, rules.budget) for trial in setting.trials])
        first = min(first, costs[0])
        shares = np.searchsorted(costs, budgets, side="right") / len(costs)
        axes.step(budgets, shares, where="post", label=name)
    axes.set(ylim=(-0.02, 1.02), ylabel="runs solved")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _finish(axes, ranking, "the share of runs that reached the target")
    if first < math.inf:
        axes.set_xlim(left=first / 3)
