"""Maps drawn in text: `#` for a full cell, and a dot or a space for an empty one."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from islands.errors import BadInput
from islands.problems.tables.text import read_text

LONGEST_SIDE = 1000


def read_grid(path: Path, marks: str = "") -> NDArray[np.str_]:
    """The cells, in upper case. `marks` are the further characters that may occur."""
    lines = read_text(path, limit=8 * LONGEST_SIDE**2).upper().replace("\xa0", " ").split("\n")
    rows = [(number, line.rstrip()) for number, line in enumerate(lines, 1)]
    if any("." in line for _, line in rows):  # then a space or an empty line is only layout
        rows = [(number, re.sub(r"[\s,;]", "", line)) for number, line in rows if line]
    used = [place for place, (_, line) in enumerate(rows) if line]
    rows = rows[used[0] : used[-1] + 1] if used else []
    width = max((len(line) for _, line in rows), default=0)
    for number, line in rows:
        if foreign := set(line) - set(f"#. {marks}"):
            where, allowed = f"{path}, line {number}", ", ".join(f"#.{marks}")
            raise BadInput(f"{where} holds {min(foreign)!r}; a map has only {allowed}")
        if "." in line and len(line) < width:
            raise BadInput(f"{path}, line {number} has {len(line)} cells, and another has {width}.")
    if not any("#" in line for _, line in rows) or max(width, len(rows)) > LONGEST_SIDE:
        raise BadInput(f"{path} must be a map with a #, of at most {LONGEST_SIDE:,} cells a side.")
    return np.array([list(line.ljust(width)) for _, line in rows])
