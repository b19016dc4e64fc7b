"""Cities in a table: x and y, or latitude and longitude, and perhaps their names."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from islands.errors import BadInput
from islands.problems.tables.table import Table
from islands.problems.tsp.cities import LARGEST_NUMBER, Cities, check_count
from islands.spaces import tours
from islands.spaces.tours import Metric

_TITLES = {
    "x": ["x"],
    "y": ["y"],
    "z": ["z"],
    "latitude": ["latitude", "lat"],
    "longitude": ["longitude", "lon", "long", "lng"],
}
_LABELS = ["id", "node", "number", "city", "name", "label"]


def read_coordinates(path: Path, decimal: str | None, sheet: str | None) -> Cities:
    table = Table(path, [title for titles in _TITLES.values() for title in titles], sheet)
    table.supply_header({2: ["x", "y"], 3: ["id", "x", "y"]})
    titles = [title.casefold() for title in table.header]
    found = {name: [titles.index(t) for t in titles if t in own] for name, own in _TITLES.items()}
    is_flat, is_round = found["x"] and found["y"], found["latitude"] and found["longitude"]
    names = ["x", "y"] + ["z"] * bool(found["z"]) if is_flat else ["latitude", "longitude"]
    if bool(is_flat) == bool(is_round) or any(len(found[name]) > 1 for name in names):
        raise BadInput(
            f"{path} needs one pair of columns: x and y, or latitude and longitude. "
            f"It has {', '.join(filter(None, table.header))[:200]}."
        )
    places = [found[name][0] for name in names]
    lines, columns = table.numbers(places, decimal)
    check_count(path, len(lines))
    limits = [LARGEST_NUMBER] * len(names) if is_flat else [90, 360]
    for column, row in np.argwhere(~(abs(columns.T) <= limits).T)[:1]:
        is_missing = np.isnan(columns[column, row])
        fault = "has no number" if is_missing else f"is beyond {limits[column]:g}"
        raise BadInput(f"{path}, line {lines[row]}, column {names[column]} {fault}.")
    named = [titles.index(title) for title in _LABELS if title in titles]
    named += [0] * (0 not in places and not titles[0])  # the unnamed first column of pandas and R
    labels = _labels(path, table.texts(named[0])) if named else [*range(1, len(lines) + 1)]
    if is_round:
        return Cities(
            Metric(tours.GLOBE, tours.on_sphere(*np.radians(columns))), labels, columns[::-1].T
        )
    points = np.zeros((len(lines), 3))
    points[:, : len(columns)] = columns.T
    return Cities(Metric(tours.EXACT, points), labels, points[:, :2])


def _labels(path: Path, texts: list[str]) -> list[int | str]:
    are_numbers = all(re.fullmatch(r"[0-9]{1,15}(\.0*)?", text) for text in texts)
    labels: list[int | str] = [int(float(text)) if are_numbers else text for text in texts]
    label, count = Counter(labels).most_common(1)[0]
    if count > 1:
        raise BadInput(f"{path} has {count} cities called {label!r:.60}. Each needs its own name.")
    return labels
