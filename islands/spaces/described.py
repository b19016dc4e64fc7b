"""The space that a value of `problem.space` describes."""

from collections.abc import Mapping
from typing import Any

from islands.spaces.permutations import Permutation
from islands.spaces.space import Points
from islands.spaces.variables import Variables


def space_from(description: Any) -> Points:
    if isinstance(description, Points):
        return description
    entries = description if isinstance(description, Mapping) else {}
    if len(entries) == 1 and isinstance(entries.get("permutation"), int):
        return Permutation(entries["permutation"])
    return Variables(description)
