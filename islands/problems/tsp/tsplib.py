"""Reinelt's TSPLIB format, for symmetric problems."""

import math
import re
from pathlib import Path

import numpy as np

from islands.core.types import Floats
from islands.errors import BadInput
from islands.problems.tsp.cities import LARGEST_NUMBER, Cities, check_count
from islands.spaces import tours
from islands.spaces.tours import Metric

_KINDS = {
    "EUC_2D": tours.ROUNDED,
    "EUC_3D": tours.ROUNDED,
    "CEIL_2D": tours.CEILING,
    "ATT": tours.PSEUDO,
    "MAN_2D": tours.MANHATTAN,
    "MAN_3D": tours.MANHATTAN,
    "MAX_2D": tours.MAXIMUM,
    "MAX_3D": tours.MAXIMUM,
    "GEO": tours.GEO,
    "EXPLICIT": tours.MATRIX,
}
_FORMATS = ["FULL_MATRIX"] + [
    f"{half}{diagonal}_{way}"
    for half in ("UPPER", "LOWER")
    for diagonal in ("", "_DIAG")
    for way in ("ROW", "COL")
]
_SECTIONS = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION")
_KEYWORD = re.compile(r"(?im)^[ \t]*(?:(\w+_SECTION|EOF)\b[ \t]*:?|([A-Z_]+)[ \t]*:(.*))")
_PI = 3.141592
"""As the format defines it. The published optima rest on it."""


def is_tsplib(text: str) -> bool:
    return bool(re.search(r"(?im)^[ \t]*((DIMENSION|EDGE_WEIGHT_TYPE)[ \t]*:|\w+_SECTION)", text))


class _File:
    def __init__(self, path: Path, text: str) -> None:
        self.path, self._text = path, text
        self._words: dict[str, str] = {}
        self.sections: dict[str, tuple[int, int]] = {}
        keywords = list(_KEYWORD.finditer(text))
        ends = [keyword.start() for keyword in keywords[1:]] + [len(text)]
        self.has_end = text.endswith("\n")
        for keyword, end in zip(keywords, ends, strict=False):
            name = (keyword[1] or keyword[2]).upper()
            if name == "EOF":
                self.has_end = True
                break
            if name in self.sections or (name in self._words and name != "COMMENT"):
                raise BadInput(f"{path} has {name} twice.")
            if keyword[1]:
                self.sections[name] = keyword.end(), end
            else:
                self._words[name] = "".join(keyword[3].upper().split()[:1])

    def word(self, name: str, known: list[str] | None = None, default: str = "") -> str:
        if not (word := self._words.get(name, default)):
            raise BadInput(f"{self.path} has no {name}.")
        if known and word not in known:
            listed = ", ".join(known)
            raise BadInput(f"{self.path} has {name}: {word[:40]}, but only {listed} can be read.")
        return word

    def numbers(self, section: str, count: int) -> Floats:
        if section not in self.sections:
            raise BadInput(f"{self.path} has no {section}. Is it cut short?")
        start, end = self.sections[section]
        words = re.compile(r"\S+").finditer(self._text, start, end)
        numbers = np.fromiter(map(self._number, words), np.float64)
        if len(numbers) != count:
            raise BadInput(
                f"The {section} of {self.path} holds {len(numbers):,} numbers, and its DIMENSION "
                f"needs {count:,}.{' Is it cut short?' * (len(numbers) < count)}"
            )
        return numbers

    def nodes(self, section: str, count: int, width: int) -> tuple[list[int | str], Floats]:
        rows = self.numbers(section, count * (1 + width)).reshape(count, -1)
        if (rows[:, 0] % 1).any() or len(np.unique(rows[:, 0])) < count:
            raise BadInput(f"In the {section} of {self.path}, each city needs a number of its own.")
        return rows[:, 0].astype(np.int64).tolist(), rows[:, 1:]

    def _number(self, word: re.Match[str]) -> float:
        try:
            number = float(word[0])
        except ValueError:
            number = math.nan
        if not abs(number) <= LARGEST_NUMBER:
            line = self._text.count("\n", 0, word.start()) + 1
            raise BadInput(
                f"{self.path}, line {line} holds {word[0][:40]!r}, which is not a number "
                f"within {LARGEST_NUMBER:g}."
            )
        return number


def read_tsplib(path: Path, text: str) -> Cities:
    file = _File(path, text)
    file.word("TYPE", ["TSP"], default="TSP")
    for section in sorted(file.sections.keys() - _SECTIONS):
        raise BadInput(f"{path} has a {section[:40]}, which is not supported.")
    if not re.fullmatch("[0-9]{1,18}", dimension := file.word("DIMENSION")):
        raise BadInput(f"{path} has DIMENSION: {dimension[:40]}, which is not a count of cities.")
    check_count(path, count := int(dimension))
    weights = file.word("EDGE_WEIGHT_TYPE", list(_KINDS))
    cities = _explicit(file, count) if weights == "EXPLICIT" else _located(file, count, weights)
    if not file.has_end:
        raise BadInput(f"{path} stops within a line, so it may be cut short. If not, add EOF.")
    return cities


def _located(file: _File, count: int, weights: str) -> Cities:
    labels, places = file.nodes("NODE_COORD_SECTION", count, 3 if weights.endswith("3D") else 2)
    if weights == "GEO":  # degrees, and after the point minutes
        degrees = np.trunc(places) + (places - np.trunc(places)) * 5 / 3
        metric = Metric(tours.GEO, tours.on_sphere(*(_PI * degrees.T / 180)))
        return Cities(metric, labels, degrees[:, ::-1])
    table = np.pad(places, ((0, 0), (0, 3 - places.shape[1])))
    return Cities(Metric(_KINDS[weights], table), labels, places[:, :2])


def _explicit(file: _File, count: int) -> Cities:
    layout = file.word("EDGE_WEIGHT_FORMAT", _FORMATS)
    if layout == "FULL_MATRIX":
        matrix = file.numbers("EDGE_WEIGHT_SECTION", count * count).reshape(count, count)
        for a, b in np.argwhere(matrix != matrix.T)[:1] + 1:
            raise BadInput(f"In {file.path}, the way from {a} to {b} differs from the way back.")
    else:
        has_diagonal = "DIAG" in layout
        size = count * (count + (1 if has_diagonal else -1)) // 2
        numbers, matrix = file.numbers("EDGE_WEIGHT_SECTION", size), np.zeros((count, count))
        # One half by columns is the other half by rows.
        is_lower = layout.startswith("LOWER") == layout.endswith("ROW")
        lower = np.tri(count, k=0 if has_diagonal else -1, dtype=bool)
        matrix[lower if is_lower else lower.T] = numbers
        matrix += matrix.T
    places = None
    if "DISPLAY_DATA_SECTION" in file.sections:
        labels, places = file.nodes("DISPLAY_DATA_SECTION", count, 2)
        places = places[np.argsort(labels)]
    return Cities(Metric(tours.MATRIX, matrix), list(range(1, count + 1)), places)
