from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from islands.core.types import Floats
from islands.errors import BadInput
from islands.spaces.tours import Metric

MOST_CITIES = 100_000
LARGEST_NUMBER = 1e12


class Cities(NamedTuple):
    metric: Metric
    labels: Sequence[int | str]
    places: Floats | None
    """Where to draw them, if that is known."""


def check_count(path: Path, count: int) -> None:
    if not 3 <= count <= MOST_CITIES:
        raise BadInput(f"{path} has {count:,} cities. A tour takes 3 to {MOST_CITIES:,}.")
