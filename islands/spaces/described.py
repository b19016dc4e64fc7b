"""The space that a value of `problem.space` describes."""

import importlib
from collections.abc import Mapping
from typing import Any

from islands.errors import BadInput
from islands.spaces.permutations import Permutation
from islands.spaces.space import Points
from islands.spaces.variables import Variables

# A key that no variable has, and the module, which is loaded only when it is needed.
_KINDS = {
    "chromosomes": ("alphabet", "chromosomes"),
    "formulas": ("inputs", "expressions.formulas"),
}


def space_from(description: Any) -> Points:
    if isinstance(description, Points):
        return description
    if isinstance(description, Mapping) and len(description) == 1:
        ((kind, settings),) = description.items()
        if kind == "permutation" and isinstance(settings, int):
            return Permutation(settings)
        if kind in _KINDS and isinstance(settings, Mapping) and _KINDS[kind][0] in settings:
            module = importlib.import_module(f"islands.spaces.{_KINDS[kind][1]}")
            try:
                space: Points = getattr(module, kind.title())(**settings)
            except TypeError as error:
                raise BadInput(f"problem.space does not describe {kind}: {error}.") from None
            return space
    return Variables(description)
