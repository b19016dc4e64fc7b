"""Reading the cells of CSV, TSV and xlsx files, as people save them."""

import contextlib
import csv
import functools
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from islands.core.types import Floats, Indices
from islands.errors import BadInput, did_you_mean
from islands.problems.tables.header import Rows, are_units, find_header, is_numeric, is_rule
from islands.problems.tables.numerals import to_numbers
from islands.problems.tables.text import read_text, refuse_if_large

CHUNK_ROWS, MOST_UNIT_ROWS = 65_536, 4
NUMERAL = re.compile(r"[+-]?[.,]?\d[\d.,]*(?<!,)([eE][+-]?\d+)?")
_SUMMARY = re.compile(r"(?i)\s*((grand |sub)?totals?|sum|summe|mean|average)\s*:?\s*")


class Table:
    """The header is the row, under any separator or on any sheet, that holds most of `names`."""

    def __init__(self, path: Path, names: Sequence[str], sheet: str | None = None) -> None:
        self._path, self._is_workbook = path, _is_workbook(path, sheet)
        self.notices: list[str] = []
        """What was assumed and what was skipped, once the rows have been read."""
        self._guesses: list[str] = []
        wanted = {name.casefold() for name in names}
        with self._reading():
            readings = _sheets(path, sheet) if self._is_workbook else _separations(path)
            headers = {name: find_header(rows(), wanted) for name, rows in readings.items()}
        self._reading_name = max(headers, key=lambda name: headers[name][0])
        merit, self._header_line, self.header = headers[self._reading_name]
        self._readings, self._rows = readings, readings[self._reading_name]
        if not self.header:
            raise BadInput(f"{path} is empty.")
        rivals = [name for name in headers if headers[name][0].matches == merit.matches > 0]
        if len(rivals) > 1 and self._is_workbook:
            raise BadInput(f"The sheets {', '.join(rivals)} all fit. Name one in problem.sheet.")

    def supply_header(self, titles_by_width: dict[int, list[str]]) -> None:
        """If the file has rows of numbers and no header, name its columns by their count."""
        for name, rows in self.readings():
            _, cells = next((row for row in rows if not row[1][0].startswith("#")), (0, []))
            if len(cells) in titles_by_width and all(map(NUMERAL.fullmatch, cells[-2:])):
                self._reading_name, self._rows = name, self._readings[name]
                self._header_line, self.header = 0, titles_by_width[len(cells)]
                self._guesses = [f"there is no header, so the columns are {', '.join(self.header)}"]
                return

    def places_of(self, names: Sequence[str]) -> dict[str, int]:
        """Letter case counts only where the header or the names have both spellings."""
        places = {}
        for name in names:
            exact = [place for place, title in enumerate(self.header) if title == name]
            loose = [
                place
                for place, title in enumerate(self.header)
                if title.casefold() == name.casefold() and title not in names
            ]
            if len(found := exact or loose) > 1:
                raise BadInput(f"The table has {len(found)} columns that {name} could mean.")
            if found:
                places[name] = found[0]
        return places

    def numeric_titles(self) -> list[str]:
        """Those of the columns that are not all words or empty."""
        places = [place for place, title in enumerate(self.header) if title]
        wordy = set(range(len(places)))
        with self._reading():
            for _, cells in self._data_rows(places):
                wordy -= {column for column in wordy if is_numeric(cells[column])}
                if not wordy:
                    break
        return [self.header[place] for column, place in enumerate(places) if column not in wordy]

    def texts(self, place: int) -> list[str]:
        with self._reading():
            return [cells[0].strip() for _, cells in self._data_rows([place])]

    def numbers(self, places: Sequence[int], decimal: str | None) -> tuple[Indices, Floats]:
        """The line of each row, and the columns at those places. A missing value is NaN."""
        lines, chunks = [np.empty(0, np.int64)], []
        with self._reading():
            rows = self._data_rows(places)
            while chunk := list(itertools.islice(rows, CHUNK_ROWS)):
                lines.append(np.array([line for line, _ in chunk]))
                chunks.append(pa.array([cell for _, cells in chunk for cell in cells], pa.string()))
        all_lines = np.concatenate(lines)

        def where(cell: int) -> str:
            row, column = divmod(cell, len(places))
            return f"{self._path}, line {all_lines[row]}, column {self.header[places[column]]}"

        cells = pa.chunked_array(chunks, pa.string())
        values = to_numbers(cells, self._reading_name, decimal, where)
        return all_lines, values.reshape(-1, len(places)).T

    def readings(self) -> Iterator[tuple[str, Rows]]:
        """The rows that are not empty, under each separator or on each sheet."""
        for name in sorted(self._readings, key=lambda name: name == ","):  # it may be decimal
            yield name, self._filled_rows(name)

    def _filled_rows(self, reading: str) -> Rows:
        with self._reading(), contextlib.suppress(csv.Error):  # quotes may never close
            for line, cells in self._readings[reading]():
                if "".join(cells).strip():
                    yield line, [cell.strip() for cell in cells]

    def _data_rows(self, places: Sequence[int]) -> Rows:
        width = max(place for place, title in enumerate(self.header) if title) + 1
        # Without a separator for each cell, nothing shows which cell a short row lacks.
        is_spaced, lines_up = self._reading_name == " ", self._is_workbook
        first_short, skipped, has_begun = None, [], False
        for line, cells in self._rows():
            text = "".join(cells).strip()
            if line <= self._header_line or not text:
                continue
            if text[0] == "#" and (is_spaced or not any(cell.strip() for cell in cells[1:])):
                continue
            if is_rule(text):
                skipped.append(f"line {line} is skipped: it is a rule")
                continue
            if not has_begun and len(skipped) < MOST_UNIT_ROWS and are_units(cells):
                skipped.append(f"line {line} is skipped: it has no numbers ({' '.join(cells):.60})")
                continue
            has_begun = True
            if len(cells) > len(self.header) and "".join(cells[width:]).strip():
                raise BadInput(
                    f"{self._path}, line {line} has more cells than the header. Every column needs "
                    "a title, and a decimal comma needs quotes or another separator."
                )
            if text[0].isalpha() and _SUMMARY.fullmatch(next(filter(str.strip, cells))):
                raise BadInput(f"{self._path}, line {line} is a summary and not data. Remove it.")
            if len(cells) >= width:
                lines_up = True
            elif is_spaced:
                raise self._misaligned(line, len(cells), width)
            else:
                first_short = first_short or (line, len(cells))
                cells += [""] * (width - len(cells))
            yield line, [cells[place] for place in places]
        if first_short and not lines_up:
            raise self._misaligned(*first_short, width)
        self.notices = self._guesses + skipped[:MOST_UNIT_ROWS]

    def _misaligned(self, line: int, cells: int, titles: int) -> BadInput:
        return BadInput(
            f"{self._path}, line {line} has {cells} cells, but the header in line "
            f"{self._header_line} has {titles}: {' | '.join(self.header):.200}. Give each column "
            "one title, with the same separator, and write NA for a missing value."
        )

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings(action="ignore"):  # openpyxl remarks on styles
                yield
        except BadInput:
            raise
        except (OSError, csv.Error, zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
            reason = error.strerror if isinstance(error, OSError) else None
            raise BadInput(f"{self._path} cannot be read: {reason or error}.") from None


def rows_notice(used: int, total: int) -> str:
    return f"rows: {used:,} used, {total - used:,} left out for missing values"


def _is_workbook(path: Path, sheet: str | None) -> bool:
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".parquet"):
        raise BadInput(f"Save {path} as CSV, TSV or xlsx.")
    is_workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    if sheet is not None and not is_workbook:
        raise BadInput("problem.sheet is used only with an xlsx file.")
    return is_workbook


def _separations(path: Path) -> dict[str, Callable[[], Rows]]:
    content = read_text(path).encode()

    def rows(separator: str) -> Rows:
        lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
        if separator == " ":
            lines = (line.replace("\t", " ").strip() for line in lines)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return ((reader.line_num, cells) for cells in reader)

    return {separator: functools.partial(rows, separator) for separator in ",;\t| "}


def _sheets(path: Path, wanted: str | None) -> dict[str, Callable[[], Rows]]:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        refuse_if_large(path, sum(member.file_size for member in archive.infolist()))
    book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    names = [sheet.title for sheet in book.worksheets]
    if wanted is not None and wanted not in names:
        raise BadInput(f"{path} has no sheet {wanted}. {did_you_mean(wanted, names)}")

    def rows(name: str) -> Rows:
        book[name].reset_dimensions()  # some programs write wrong ones
        for line, cells in enumerate(book[name].iter_rows(values_only=True), 1):
            yield line, ["" if cell is None else str(cell) for cell in cells]

    return {name: functools.partial(rows, name) for name in ([wanted] if wanted else names)}
