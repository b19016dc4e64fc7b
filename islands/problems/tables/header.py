"""Finding a table's header among its first rows, and the rows below it that are not data."""

import contextlib
import csv
import itertools
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from islands.problems.tables.numerals import MISSING

SEARCHED_ROWS, ROWS_BELOW = 200, 6
Rows = Iterator[tuple[int, list[str]]]
"""Each row's line number and cells."""
_NUMERIC = re.compile(r"\W*(?!1/\D|10\^)\d")
_RULE = re.compile(r"[-=_~+|:#*\s\u2500-\u257f]*[-=_~\u2500\u2550]{3}[-=_~+|:#*\s\u2500-\u257f]*")
_COMMENT_MARK = re.compile(r"(#+|%+|//|!)\s*")


class Merit(NamedTuple):
    """How much a row looks like the header. The first field that differs decides."""

    is_fitting: bool = False
    """It names a wanted column, and lines up with numbers below it. A title may do the first."""
    matches: int = 0
    lines_up: bool = False
    is_wordy: bool = False
    titles: int = 0


def is_numeric(cell: str) -> bool:
    """Whether it starts as a number does, and is not a unit such as 1/s."""
    return bool(_NUMERIC.match(cell))


def is_rule(text: str) -> bool:
    has_words = text[0].isalnum() or any(map(str.isalnum, text))  # the first test is for speed
    return not has_words and bool(_RULE.fullmatch(text[:200]))


def are_units(cells: list[str]) -> bool:
    return not any(map(is_numeric, cells)) and any(c.strip().lower() not in MISSING for c in cells)


def find_header(rows: Rows, wanted: set[str]) -> tuple[Merit, int, list[str]]:
    """The likeliest header row's merit, line and titles."""
    top = []
    with contextlib.suppress(csv.Error):  # under a wrong separator, quotes may never close
        for line, cells in itertools.islice(rows, SEARCHED_ROWS + ROWS_BELOW):
            titles = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in cells]
            top += [(line, titles)] * any(titles)
    best: tuple[Merit, int, list[str]] = Merit(), 0, []
    for place, (line, cells) in enumerate(top[:SEARCHED_ROWS]):
        below = [own for _, own in top[place + 1 : place + 1 + ROWS_BELOW]]
        data = [own for own in below if not own[0].startswith("#") and any(map(is_numeric, own))]
        widths = {len(own) for own in data[:3]}
        titles = _without_lead(cells, widths, wanted)
        is_equation = "=" in titles
        matches = 0 if is_equation else len(wanted & {title.casefold() for title in titles})
        lines_up, is_wordy = len(titles) in widths, not any(map(is_numeric, titles))
        merit = Merit(lines_up and matches > 0, matches, lines_up, is_wordy, sum(map(bool, titles)))
        if merit > best[0]:
            best = merit, line, titles
    return best


def _without_lead(cells: list[str], widths: set[int], wanted: set[str]) -> list[str]:
    """Less the mark or the label that leads a header, as in `# t y` and `Data: y x`."""
    first, mark = cells[0], _COMMENT_MARK.match(cells[0])
    stands_alone = first.endswith(":") or (mark is not None and mark[0] == first)
    if stands_alone and len(cells) not in widths and len(cells) - 1 in widths:
        return cells[1:]
    if mark and not stands_alone and first.casefold() not in wanted:
        return [first[mark.end() :], *cells[1:]]
    return cells
