import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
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
    notices: Sequence[str] = ()


def check_count(path: Path, count: int) -> None:
    if not 3 <= count <= MOST_CITIES:
        raise BadInput(f"{path} has {count:,} cities. A tour takes 3 to {MOST_CITIES:,}.")


def labels_of(names: list[str], other_columns: Iterable[Sequence[object]] = ()) -> list[int | str]:
    """Cities of one name are told apart by the first column that does so, or else by a number."""
    if all(re.fullmatch(r"[0-9]{1,15}(\.0*)?", name) for name in names):
        numbers: list[int | str] = [int(float(name)) for name in names]
        if len(set(numbers)) == len(numbers):
            return numbers
    counts = Counter(names)
    if len(counts) == len(names):
        return list(names)
    places = range(1, len(names) + 1)
    for column in itertools.chain(other_columns, [places]):
        pairs = zip(names, column, strict=True)
        labels = [f"{name} ({own})" if counts[name] > 1 else name for name, own in pairs]
        if len(set(labels)) == len(labels):
            return list(labels)
    return list(places)
