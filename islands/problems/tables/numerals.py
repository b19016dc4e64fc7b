"""Cells of text as numbers, with a decimal point or a decimal comma, and never by a guess."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from islands.core.types import Floats
from islands.errors import BadInput

MISSING = ["", "na", "n/a", "n.a.", "#n/a", "#na", "nan", "null", "none", "-", "--", "?", "."]
_MARKS = {"point": (r"\.", ","), "comma": (",", r"\.")}


def _pattern(decimal: str) -> str:
    mark, grouping = _MARKS[decimal]
    whole = rf"(\d+|[1-9]\d{{0,2}}([{grouping} '\x{{2019}}\x{{a0}}\x{{202f}}]\d{{3}})+)"
    return rf"^[+-]?({whole}({mark}\d*)?|{mark}\d+)(e[+-]?\d+)?$"


def to_numbers(
    cells: pa.ChunkedArray, separator: str, decimal: str | None, where: Callable[[int], str]
) -> Floats:
    """A missing value becomes NaN. `where` names a cell's place for a message."""
    texts = pc.replace_substring(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), "\u2212", "-")
    texts = pc.if_else(pc.is_in(texts, pa.array(MISSING)), None, texts)

    def first(mask: pa.ChunkedArray) -> int:
        return int(pc.index(mask, True).as_py())

    def quote(cell: int) -> str:
        return f"{where(cell)} holds {cells[cell].as_py()[:40]!r}"

    fits = {style: pc.match_substring_regex(texts, _pattern(style)) for style in _MARKS}
    if (cell := first(pc.invert(pc.or_(*fits.values())))) >= 0:
        raise BadInput(f"{quote(cell)}, which is not a number.")
    misfits = {style: first(pc.invert(fits[style])) for style in ([decimal] if decimal else _MARKS)}
    styles = [style for style, cell in misfits.items() if cell < 0]
    if not styles:
        cause = f"problem.decimal is {decimal}" if decimal else quote(min(misfits.values()))
        raise BadInput(f"{quote(max(misfits.values()))}, but {cause}: the decimal marks differ.")
    if len(styles) > 1:
        # Every mark has three digits after it. Semicolons go with decimal commas.
        styles = ["comma" if separator == ";" else "point"]
        if (cell := first(pc.match_substring_regex(texts, _MARKS[styles[0]][1]))) >= 0:
            raise BadInput(
                f"{quote(cell)}, where the mark could be decimal or could group thousands. "
                "Give problem.decimal=point or problem.decimal=comma."
            )
    mark, _ = _MARKS[styles[0]]
    bare = pc.replace_substring(pc.replace_substring_regex(texts, rf"[^\de+{mark}-]", ""), ",", ".")
    values: Floats = pc.cast(bare, pa.float64()).to_numpy()
    for cell in np.flatnonzero(np.isinf(values))[:1].tolist():
        raise BadInput(f"{quote(cell)}, which is too large.")
    return values
