"""Other libraries' containers and numbers as Python's own."""

from collections.abc import Mapping, MutableSequence
from typing import Any

import numpy as np


def builtin(value: Any) -> Any:
    """With arrays and OmegaConf's lists as lists, and any mapping as a dict. Tuples stay tuples."""
    if value is None or type(value) in (bool, int, float, str) or callable(value):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return builtin(value.tolist()) if value.dtype.hasobject else value.tolist()
    if isinstance(value, Mapping):
        return {builtin(key): builtin(inner) for key, inner in value.items()}
    if type(value) is tuple:
        return tuple(map(builtin, value))
    return list(map(builtin, value)) if isinstance(value, MutableSequence) else value
