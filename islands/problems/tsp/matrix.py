"""Cities as a square table of distances, with or without their names around it."""

import itertools
import re
from pathlib import Path

import numpy as np
import pyarrow as pa

from islands.core.types import Floats
from islands.errors import BadInput
from islands.problems.tables.header import SEARCHED_ROWS, is_numeric, is_rule
from islands.problems.tables.numerals import MISSING, to_numbers
from islands.problems.tables.table import NUMERAL, Table
from islands.problems.tsp.cities import LARGEST_NUMBER, Cities, check_count, labels_of
from islands.spaces import tours
from islands.spaces.tours import Metric

Row = tuple[int, list[str]]
_NO_DISTANCE = (*MISSING, "x", "inf")
_ZERO = re.compile(r"(?i)-?0[.,]?0*(e[+-]?\d+)?")


def read_matrix(path: Path, table: Table, decimal: str | None) -> Cities | None:
    """None if the table does not end in a square with nothing but zeros on its diagonal."""
    for reading, rows in table.readings():
        kept = (row for row in rows if not is_rule("".join(row[1])))
        top = list(itertools.islice(kept, SEARCHED_ROWS))
        # A list of coordinates is much longer than it is wide, so it is not read to its end.
        top += itertools.islice(kept, max((len(cells) for _, cells in top), default=0) + 1)
        if not top or next(kept, None) is not None:
            continue
        width = max(map(_width, top))
        # With an empty diagonal, the last column of a lower half holds no number.
        for first, spare in itertools.product((0, 1), (0, 1)):
            count = width - first + spare
            above, own = top[: len(top) - count], top[-count:]
            is_lower_half = all(_width(row) <= first + place for place, row in enumerate(own))
            has_data_above = any(all(map(is_numeric, cells)) for _, cells in above[:-1])
            fits = 3 <= count <= len(top) and (is_lower_half or not spare) and not has_data_above
            header = above[-1][1] if above else []
            if fits and _is_square(own := _in_the_headers_order(own, header), first):
                square = [(line, _cells(cells, first, count)) for line, cells in own]
                names = [cells[0] for _, cells in own] if first else []
                return _cities(path, _distances(path, square, reading, decimal), names, header)
    return None


def _width(row: Row) -> int:
    """Up to its last number, so that the words of a title do not count."""
    return max((place + 1 for place, cell in enumerate(row[1]) if is_numeric(cell)), default=0)


def _cells(cells: list[str], first: int, count: int) -> list[str]:
    return (cells[first:] + [""] * count)[:count]


def _is_square(rows: list[Row], first: int) -> bool:
    """The distances start in the column `first`, and any column before it names the cities."""
    if first and len({cells[0] for _, cells in rows} - {""}) < len(rows) - len(rows) // 2:
        return False
    if not first and _starts_with_header(rows):
        return False
    numerals = 0
    for place, (_, cells) in enumerate(rows):
        own = _cells(cells, first, len(rows))
        if not (own[place].lower() in _NO_DISTANCE or _ZERO.fullmatch(own[place])):
            return False
        numerals += sum(map(bool, map(NUMERAL.fullmatch, own[:place] + own[place + 1 :])))
    # One half is enough, and a few faulty cells are named later.
    return numerals >= len(rows) * (len(rows) - 1) / 3


def _in_the_headers_order(rows: list[Row], header: list[str]) -> list[Row]:
    by_name = {cells[0]: (line, cells) for line, cells in rows}
    titles = [title for title in header if title in by_name]
    has_same_names = len(titles) == len(set(titles)) == len(rows)
    return [by_name[title] for title in titles] if has_same_names else rows


def _starts_with_header(rows: list[Row]) -> bool:
    """Names around an empty corner, if they are numbers, look like one more city's distances."""
    corner, *titles = rows[0][1]
    counts_up = any(titles == [str(n + k) for n in range(len(titles))] for k in (0, 1))
    has_zeros = any(_ZERO.fullmatch(cell) for cell in rows[1][1][1:2])
    return not _ZERO.fullmatch(corner) and (counts_up or has_zeros or _width(rows[0]) == 0)


def _distances(path: Path, square: list[Row], reading: str, decimal: str | None) -> Floats:
    count = len(square)

    def where(cell: int) -> str:
        return f"{path}, line {square[cell // count][0]}, distance {cell % count + 1}"

    for place, (_, cells) in enumerate(square):
        cells[place] = "0"
    texts = pa.chunked_array([cells for _, cells in square], pa.string())
    matrix = to_numbers(texts, reading, decimal, where).reshape(count, count)
    return np.where(np.isnan(matrix), matrix.T, matrix)  # one half is enough


def _cities(path: Path, matrix: Floats, names: list[str], header: list[str]) -> Cities | None:
    count = len(matrix)
    check_count(path, count)
    titles = [title for title in header if title][-count:]
    is_named = bool(names) or (len(titles) == count and len(header) <= count + 1)
    labels = labels_of(names or titles) if is_named else [*range(1, count + 1)]
    if not (np.triu(matrix).any() and np.tril(matrix).any()):  # zeros in place of one half
        matrix = matrix + matrix.T
    is_uneven = ~np.isclose(matrix, matrix.T, rtol=1e-9, atol=0, equal_nan=True)
    if is_uneven.any() and count == 3 and not (names or header):
        return None  # three cities as id, x and y
    for a, b in np.argwhere(~(abs(matrix) <= LARGEST_NUMBER))[:1]:
        way = f"from {labels[a]} to {labels[b]}"
        raise BadInput(f"{path} gives no distance within {LARGEST_NUMBER:g} {way}.")
    for a, b in np.argwhere(is_uneven)[:1]:
        raise BadInput(
            f"In {path}, the way from {labels[a]} to {labels[b]} differs from the way back. "
            "Distances must be the same both ways."
        )
    notice = f"read as a table of the distances between {count:,} cities"
    return Cities(Metric(tours.MATRIX, (matrix + matrix.T) / 2), labels, None, [notice])
