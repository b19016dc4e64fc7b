"""Cities in a table: x and y, or latitude and longitude, and perhaps their names."""

from pathlib import Path

import numpy as np

from islands.errors import BadInput
from islands.problems.tables.table import Table
from islands.problems.tsp.cities import LARGEST_NUMBER, Cities, check_count, labels_of
from islands.problems.tsp.matrix import read_matrix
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
    wanted = [title for titles in _TITLES.values() for title in titles]
    table = Table(path, wanted, sheet)
    has_titles = len({title.casefold() for title in table.header} & set(wanted)) > 1
    if not has_titles and (cities := read_matrix(path, table, decimal)):
        return cities
    table.supply_header({2: ["x", "y"], 3: ["id", "x", "y"]})
    titles = [title.casefold() for title in table.header]
    found = {name: [titles.index(t) for t in titles if t in own] for name, own in _TITLES.items()}
    is_flat, is_round = found["x"] and found["y"], found["latitude"] and found["longitude"]
    names = ["x", "y"] + ["z"] * bool(found["z"]) if is_flat else ["latitude", "longitude"]
    if bool(is_flat) == bool(is_round) or any(len(found[name]) > 1 for name in names):
        raise BadInput(
            f"{path} needs one pair of columns: x and y, or latitude and longitude. Or it "
            "may be a square table of distances. "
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
    labels: list[int | str] = [*range(1, len(lines) + 1)]
    if named:
        others = [k for k, title in enumerate(titles) if title and k not in (*places, named[0])]
        labels = labels_of(table.texts(named[0]), map(table.texts, others))
    if is_round:
        metric = Metric(tours.GLOBE, tours.on_sphere(*np.radians(columns)))
        return Cities(metric, labels, columns[::-1].T, table.notices)
    points = np.zeros((len(lines), 3))
    points[:, : len(columns)] = columns.T
    return Cities(Metric(tours.EXACT, points), labels, points[:, :2], table.notices)
