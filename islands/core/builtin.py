"""Other libraries' containers and numbers as Python's own."""

import sys
from collections.abc import Mapping, MutableSequence
from typing import Any

import numpy as np


def builtin(value: Any) -> Any:
    """Arrays and OmegaConf's lists become lists, and a data frame a list of rows. Tuples stay."""
    if value is None or type(value) in (bool, int, float, str) or callable(value):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return builtin(value.tolist()) if value.dtype.hasobject else value.tolist()
    if (pandas := sys.modules.get("pandas")) and isinstance(value, pandas.DataFrame):
        return builtin(value.to_dict("records"))
    if isinstance(value, Mapping):
        return {builtin(key): builtin(inner) for key, inner in value.items()}
    if type(value) is tuple:
        return tuple(map(builtin, value))
    return list(map(builtin, value)) if isinstance(value, MutableSequence) else value
