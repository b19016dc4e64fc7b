"""Array types, and the annotations that state which values a setting takes."""

from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Gt, Le
from numpy.typing import NDArray

Genomes = NDArray[Any]
"""A row per genome, in the space's own dtype."""
Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Scores = NDArray[np.float64]
"""A row per genome: its constraint violation, then its value to minimise."""
Score = tuple[float, float]
"""One such row."""
Stream = NDArray[np.uint64]
"""The state of a random generator, advanced in place."""
Plain = dict[str, Any]
"""Nested dicts and lists of numbers, text and arrays: what a checkpoint can hold."""
Columns = dict[str, Any]
"""Rows of a table, by column: arrays of numbers, or lists."""

Probability = Annotated[float, Ge(0), Le(1)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Count = Annotated[int, Ge(1), Le(10**9)]
CountOrZero = Annotated[int, Ge(0), Le(10**9)]
Dimension = Annotated[int, Ge(1), Le(10**6)]
Name = Annotated[str, "name"]
"""Text in which a comma separates the values of a sweep. A plain `str` is free text."""
