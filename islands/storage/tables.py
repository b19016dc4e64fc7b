"""The tables that a run records, and reading them back from its folder."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import pyarrow as pa

from islands.core.types import Columns, Plain
from islands.storage import frames, solutions

if TYPE_CHECKING:
    import pandas as pd


def _schema(**columns: str) -> pa.Schema:
    return pa.schema(list(columns.items()))


SCHEMAS = {
    "history": _schema(
        island="int64",
        generation="int64",
        evaluations="int64",
        run_evaluations="int64",
        best_value="double",
        violation="double",
        generation_best="double",
        diversity="double",
    ),
    "improvements": _schema(
        evaluations="int64", generation="int64", island="int64", value="double", violation="double"
    ),
    "migrations": _schema(
        generation="int64", source="int64", destination="int64", value="double", admitted="bool"
    ),
    "adaptation": _schema(
        epoch="int64", generation="int64", island="int64", name="string", value="double"
    ),
    "logged": _schema(
        epoch="int64", generation="int64", evaluations="int64", name="string", value="double"
    ),
    "fronts": _schema(
        generation="int64",
        evaluations="int64",
        point="int64",
        objective="int64",
        value="double",
        violation="double",
    ),
}
OPTIONAL = {"adaptation", "fronts", "logged", *solutions.NAMES}
"""The tables that a run stores only if they have rows."""


def read_chunks(records: Path, start: int, end: int) -> Iterator[Plain]:
    """Each chunk holds the `time` at which it was recorded, and new rows of some `tables`."""
    if start < end:
        with records.open("rb") as file:
            file.seek(start)
            yield from chunks_in(file, end)


def chunks_in(file: BinaryIO, end: int) -> Iterator[Plain]:
    while file.tell() < end:
        yield frames.read(file)


def to_arrow(name: str, parts: Iterable[Columns]) -> pa.Table:
    if name in solutions.NAMES:
        return solutions.to_arrow(parts)
    batches = [pa.record_batch(part, schema=SCHEMAS[name]) for part in parts]
    return pa.Table.from_batches(batches, SCHEMAS[name])


def parts_of(name: str, chunks: Iterable[Plain]) -> Iterator[Columns]:
    return (chunk["tables"][name] for chunk in chunks if name in chunk["tables"])


def to_frame(name: str, chunks: Iterable[Plain]) -> "pd.DataFrame":
    return solutions.to_frame(to_arrow(name, parts_of(name, chunks)))


def chunks_of(records: Path, status: Plain) -> Iterator[Plain]:
    """The chunks up to a status's offset, and then the rows that an unfinished status holds."""
    yield from read_chunks(records, 0, status["offset"])
    yield {"tables": status.get("tables", {})}


def read_table(records: Path, status: Plain, name: str) -> "pd.DataFrame":
    return to_frame(name, chunks_of(records, status))
