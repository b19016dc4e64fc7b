"""A verdict as text, as rows and as CSV."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from islands.analysis.trial import label, shown
from islands.analysis.verdict import TO_TARGET, Ranking, Setting
from islands.core.types import Plain

MOST_ROWS, MOST_COLUMNS, MOST_NAMED_TIES = 40, 10, 8


def standing(ranking: Ranking, setting: Setting) -> str:
    return "leader" if setting is ranking.leader else "worse" if setting.against.is_worse else "tie"


def setting_rows(rankings: Sequence[Ranking]) -> list[Plain]:
    """A row for each setting on each problem. A figure that does not exist is None."""
    return [
        setting.point
        | {"on": ranking.problem, "by": ranking.rules and ranking.rules.by}
        | {"runs": len(setting.trials)}
        | {k: v if v is not None and math.isfinite(v) else None for k, v in setting.figures.items()}
        | {name: getattr(setting.against, name) for name in ("mean_rank", "leader_wins", "p")}
        | {"standing": standing(ranking, setting)}
        for ranking in rankings
        for setting in ranking.settings
    ]


def to_csv(rows: list[Plain]) -> str:
    def as_text(cell: Any) -> Any:
        # A spreadsheet would run text that starts like a formula.
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if is_formula else cell

    return pd.DataFrame(rows, dtype=object).map(as_text).to_csv(index=False)


def figure(value: float) -> str:
    if not math.isfinite(value):
        return "-"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value + 0.0:.6g}"


def cell(setting: Setting) -> str:
    """The median, or how many runs were solved where that is not more than half."""
    median, solved = setting.figures["median"], setting.figures["solved"]
    if math.isfinite(median) or solved is None:
        return figure(median)
    return f"{solved}/{len(setting.trials)} solved"


def measure_name(ranking: Ranking) -> str:
    if ranking.rules is None:
        return "rank within each problem"
    by, budget, _ = ranking.rules
    at_budget = f" at {budget:,} evaluations" if by.endswith("_value") and budget < math.inf else ""
    return by.replace("_", " ") + at_budget


def varied_keys(ranking: Ranking) -> list[str]:
    points = [setting.point for setting in ranking.settings]
    return [key for key in points[0] if len({shown(point[key]) for point in points}) > 1]


def grid_of(ranking: Ranking) -> tuple[list[str], list[str], dict[tuple[str, str], Setting]]:
    """The last varied key's values as columns, and the other keys' as rows."""
    *row_keys, column_key = varied_keys(ranking) or [""]

    def order(setting: Setting, keys: Sequence[str]) -> list[tuple[float, str]]:
        values = [setting.point.get(key) for key in keys]
        return [(v, "") if isinstance(v, int | float) else (math.inf, shown(v)) for v in values]

    def place(setting: Setting) -> tuple[str, str]:
        row = " ".join(shown(setting.point[key]) for key in row_keys)
        return row, shown(setting.point.get(column_key))

    by_row = sorted(ranking.settings, key=lambda setting: order(setting, row_keys))
    by_column = sorted(ranking.settings, key=lambda setting: order(setting, [column_key]))
    rows = list(dict.fromkeys(place(setting)[0] for setting in by_row))
    columns = list(dict.fromkeys(place(setting)[1] for setting in by_column))
    return rows, columns, {place(setting): setting for setting in ranking.settings}


def to_text(rankings: Sequence[Ranking]) -> str:
    return "\n\n\n".join(map(_section, rankings))


def _section(ranking: Ranking) -> str:
    parts = [f"{ranking.problem}, ranked by {measure_name(ranking)}"]
    if ranking.rules and len(varied_keys(ranking)) == 2:
        parts += _grid(ranking)
    table = pd.DataFrame([_line(ranking, setting) for setting in ranking.settings[:MOST_ROWS]])
    parts.append(table.to_string(index=False))
    if len(ranking.settings) > MOST_ROWS:
        parts[-1] += f"\n... and {len(ranking.settings) - MOST_ROWS:,} more, in settings.csv"
    return "\n\n".join([*parts, "\n".join(conclusion(ranking))])


def conclusion(ranking: Ranking) -> list[str]:
    lines, ties = [f"Leader: {label(ranking.leader.point)}"], ranking.ties
    if ties:
        names = [label(tie.point, short=True) for tie in ties[:MOST_NAMED_TIES]]
        more = f"; and {len(ties) - len(names)} more" if len(ties) > len(names) else ""
        lines.append(f"Cannot be told from it: {'; '.join(names)}{more}")
    if worse := len(ranking.settings) - 1 - len(ties):
        lines.append(
            f"Worse, at 95% confidence for all comparisons together: {worse} of the others"
        )
    return lines + ranking.notes


def _grid(ranking: Ranking) -> list[str]:
    rows, columns, cells = grid_of(ranking)
    if len(rows) > MOST_ROWS or len(columns) > MOST_COLUMNS:
        return []
    marks = {"leader": " *", "tie": " =", "worse": "  "}
    texts = {place: cell(s) + marks[standing(ranking, s)] for place, s in cells.items()}
    grid = pd.DataFrame([[texts.get((r, c), "") for c in columns] for r in rows], rows, columns)
    grid.columns = pd.Index([f"{name}  " for name in columns], name=varied_keys(ranking)[1])
    grid.index.name = varied_keys(ranking)[0]
    return [f"Medians (* the leader, = cannot be told from it)\n{grid.to_string()}"]


def _line(ranking: Ranking, setting: Setting) -> Plain:
    line = {key: shown(setting.point[key]) for key in varied_keys(ranking)}
    figures, against, runs = setting.figures, setting.against, len(setting.trials)
    if ranking.rules is None:
        line["mean rank"] = f"{against.mean_rank:.2f}"
    else:
        line["median"] = figure(figures["median"])
        has_interval = math.isfinite(figures["low"]) or math.isfinite(figures["high"])
        interval = f"{figure(figures['low'])} to {figure(figures['high'])}"
        line["95% interval"] = interval if has_interval else "-"
        if figures["solved"] is not None:
            line["solved"] = f"{figures['solved']}/{runs}"
        medians = (other.figures["median"] for other in ranking.settings)
        if ranking.rules.by in TO_TARGET and math.inf in medians:
            line["best value"] = figure(figures["median_best"])
    is_leader = setting is ranking.leader
    line["leader wins"] = "" if is_leader else f"{against.leader_wins:.0%}"
    line["p"] = "" if is_leader else f"{against.p:.2g}"
    return line | {"": standing(ranking, setting)}
