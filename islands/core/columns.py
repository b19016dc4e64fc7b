"""Joining the columns of tables whose rows do not all have the same columns."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from islands.core.types import Columns


def joined_column(parts: Sequence[Any], counts: Sequence[int]) -> Any:
    """Each part is a list, an array, or None. What is missing becomes None, or NaN among arrays."""
    present = [part for part in parts if part is not None]
    if not present:
        return None
    if isinstance(present[0], np.ndarray) and set(map(type, parts)) == {np.ndarray}:
        try:
            return np.concatenate(parts)
        except ValueError:  # their widths differ
            pass
    if not all(isinstance(part, np.ndarray) and part.ndim == present[0].ndim for part in present):
        lists = (
            [None] * count if part is None else part if isinstance(part, list) else part.tolist()
            for part, count in zip(parts, counts, strict=True)
        )
        return [value for own in lists for value in own]
    shapes = {part.shape[1:] for part in present}
    whole = np.full((sum(counts), *max(shapes)), math.nan)
    for part, end in zip(parts, np.cumsum(counts), strict=True):
        if part is not None:
            whole[end - len(part) : end][(slice(None), *map(slice, part.shape[1:]))] = part
    return whole


def joined_columns(tables: Sequence[Columns], counts: Sequence[int]) -> Columns:
    """`counts` are the tables' numbers of rows."""
    names = dict.fromkeys(name for table in tables for name in table)
    return {name: joined_column([table.get(name) for table in tables], counts) for name in names}


def as_array_if_numeric(values: list[Any]) -> Any:
    """None counts as a missing number, if there are others."""
    kinds = set(map(type, values))
    if kinds in ({bool}, {int}):
        array = np.array(values)
        return values if array.dtype.hasobject else array
    is_numeric = kinds <= {int, float, type(None)} and kinds != {type(None)}
    return np.array(values, np.float64) if is_numeric else values
