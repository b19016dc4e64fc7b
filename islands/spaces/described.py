"""The space that a value of `problem.space` describes."""

from collections.abc import Mapping
from typing import Any

import islands
from islands.errors import BadInput
from islands.spaces.permutations import Permutation
from islands.spaces.space import Points
from islands.spaces.variables import Variables


def space_from(description: Any) -> Points:
    """`{name: {...}}` stands for `islands.Name(...)` if it holds that class's `identifying_key`.

    Without that key it is a variable that happens to have the same name.
    """
    if isinstance(description, Points):
        return description
    if isinstance(description, Mapping) and len(description) == 1:
        ((kind, settings),) = description.items()
        if kind == "permutation" and isinstance(settings, int):
            return Permutation(settings)
        name = str(kind)
        public: Any = getattr(islands, name.title(), None) if name.islower() else None
        key = getattr(public, "identifying_key", None)
        if key and isinstance(settings, Mapping) and key in settings:
            try:
                space: Points = public(**settings)
            except TypeError as error:
                raise BadInput(f"problem.space does not describe {kind}: {error}.") from None
            return space
    return Variables(description)
