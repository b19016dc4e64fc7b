"""The tables of solutions, whose columns depend on the problem: `points` and `populations`."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from islands.core.columns import joined_columns
from islands.core.evaluations import STATUSES
from islands.core.tagging import from_tag, tagged
from islands.core.types import Columns

if TYPE_CHECKING:
    import pandas as pd

NAMES = ("points", "populations")
_AS_JSON = {b"islands": b"json"}
"""Marks a column whose values are of several types, or are containers."""


def to_arrow(parts: Iterable[Columns]) -> pa.Table:
    tables = list(parts)
    columns = joined_columns(tables, [len(table["island"]) for table in tables])
    # A column that only later rows have still goes before those that close the table.
    last = ("constraints", "equalities", "violation", "status", "seconds", "island", "evaluation")
    names = sorted(columns, key=lambda name: last.index(name) if name in last else -1)
    fields, arrays = [], []
    for name in names:
        array, metadata = _array(name, columns[name])
        fields.append(pa.field(name, array.type, metadata=metadata))
        arrays.append(array)
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields))


def to_frame(table: pa.Table) -> "pd.DataFrame":
    import pandas as pd

    frame: pd.DataFrame = table.to_pandas()
    for name in (field.name for field in table.schema if field.metadata == _AS_JSON):
        values = [json.loads(text, object_hook=from_tag) for text in frame[name]]
        frame[name] = pd.Series(values, dtype=object)
    return frame


def _array(name: str, column: Any) -> tuple[pa.Array, dict[bytes, bytes] | None]:
    if name == "status":
        return pa.array(STATUSES).take(column), None
    if isinstance(column, np.ndarray) and column.ndim == 2:
        offsets = np.arange(len(column) + 1) * column.shape[1]
        return pa.LargeListArray.from_arrays(offsets, column.ravel()), None
    if isinstance(column, np.ndarray) or set(map(type, column)) in ({str}, {float}, {bool}):
        return pa.array(column), None
    if all(type(value) is int and abs(value) < 2**63 for value in column):
        return pa.array(column), None
    return pa.array([json.dumps(tagged(value)) for value in column]), _AS_JSON
