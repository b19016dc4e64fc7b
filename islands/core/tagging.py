"""Writing what JSON would change as JSON, so that it comes back as it was.

JSON turns a tuple into a list, a key into text and a numpy number into Python's.
"""

from typing import Any

import numpy as np

_TUPLE, _ITEMS, _NUMBER = _TAGS = "__tuple__", "__items__", "__number__"
_PLAIN = {type(None), bool, int, float, str}


def tagged(value: Any) -> Any:
    """The value with each such part as a mapping of one tag. The rest stays as it is."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, list):
        return list(map(tagged, value))
    if isinstance(value, tuple):
        return {_TUPLE: list(map(tagged, value))}
    if isinstance(value, dict):
        if all(isinstance(key, str) and key not in _TAGS for key in value):
            return {key: tagged(inner) for key, inner in value.items()}
        return {_ITEMS: [[tagged(key), tagged(inner)] for key, inner in value.items()]}
    if isinstance(value, np.integer | np.floating | np.bool_):
        return {_NUMBER: [value.dtype.name, value.item()]}
    return value


def untagged(value: Any) -> Any:
    """The reverse of `tagged`."""
    if isinstance(value, dict):
        return from_tag({key: untagged(inner) for key, inner in value.items()})
    return list(map(untagged, value)) if isinstance(value, list) else value


def from_tag(mapping: dict[str, Any]) -> Any:
    """What a mapping stands for, once its contents are untagged."""
    if len(mapping) != 1:
        return mapping
    ((tag, content),) = mapping.items()
    if tag == _NUMBER:
        return np.dtype(content[0]).type(content[1])
    return tuple(content) if tag == _TUPLE else dict(content) if tag == _ITEMS else mapping


def first_unstorable(value: Any, place: str) -> str | None:
    """Where a value holds something that a checkpoint would not give back, and its type."""
    if type(value) is dict:
        parts = [(part, f"{place}[{key!r}]") for key in value for part in (key, value[key])]
    elif type(value) in (list, tuple):
        parts = [(part, f"{place}[{index}]") for index, part in enumerate(value)]
    elif type(value) in _PLAIN or isinstance(value, np.integer | np.floating | np.bool_ | np.str_):
        return None
    elif type(value) is np.ndarray:
        return None if value.dtype.kind in "biufc" else f"{place}, an array of {value.dtype}"
    else:
        return f"{place}, of type {type(value).__name__}"
    return next(filter(None, (first_unstorable(*part) for part in parts)), None)
