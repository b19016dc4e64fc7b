"""Reading and checking one value, against the annotation in its component's constructor."""

import functools
import inspect
import math
import re
import reprlib
import types
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from omegaconf import MISSING
from pydantic import ConfigDict, TypeAdapter, ValidationError

from islands.config.overrides import Expression, Typed
from islands.core.types import Name
from islands.errors import BadInput

_RULES = ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True)


class Parameter(NamedTuple):
    hint: Any
    default: Any = MISSING

    @property
    def alternatives(self) -> tuple[Any, ...]:
        is_union = typing.get_origin(self.hint) in (typing.Union, types.UnionType)
        return typing.get_args(self.hint) if is_union else (self.hint,)

    @property
    def is_free_text(self) -> bool:
        return str in self.alternatives

    def takes_as_text(self, typed: str) -> bool:
        origins: list[Any] = [typing.get_origin(kind) for kind in self.alternatives]
        if typed.startswith("[") and list in origins:
            return False
        return any(kind in (str, Name, Path) for kind in self.alternatives)


@functools.cache
def parameters(component: type) -> dict[str, Parameter]:
    constructor = vars(next(c for c in component.__mro__ if "__init__" in vars(c)))["__init__"]
    hints = typing.get_type_hints(constructor, include_extras=True)
    return {
        name: Parameter(hints.get(name, Any), MISSING if p.default is p.empty else p.default)
        for name, p in inspect.signature(component).parameters.items()
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    }


def read(key: str, value: Any, parameter: Parameter) -> Any:
    """Interpret a value that was typed. Any other is already what it means."""
    if not isinstance(value, Typed):
        return value
    text = value.as_text()
    if value.text == "null" and type(None) in parameter.alternatives:
        return None
    is_problems_text = parameter.is_free_text and key.startswith("problem.")
    if text.startswith("${") and not is_problems_text:
        return Expression(text)
    if parameter.takes_as_text(value.text):
        return text
    if (parsed := value.parsed(key)) is None:
        # Hydra's grammar has no accents outside quotes, but a list of file names does.
        is_list = re.fullmatch(r"\[[^][{}'\"]*\]", text)
        return [item.strip() for item in text[1:-1].split(",")] if is_list else text
    if parsed.is_sweep_override():
        raise BadInput(f"{key}={text} gives several values. Use `islands sweep` to try each.")
    return parsed.value()


def check(key: str, value: Any, parameter: Parameter, shown: Any = None) -> Any:
    """The value in its proper type. `shown` stands in for it in a message."""
    if isinstance(value, str) and value == MISSING and not parameter.is_free_text:
        raise BadInput(f"{key} must be given.")
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    try:
        checked = _adapter(parameter.hint).validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].replace("Input", "it", 1).removeprefix("Value error, ")
        places = [str(place) for place in first["loc"] if "[" not in str(place)]
        place = f" (at {'.'.join(places)})" if places else ""
    else:
        if not isinstance(value, bool) or isinstance(checked, bool):
            return checked
        reason, place = "it should be a number", ""
    raise BadInput(f"{key}={shown or _short(value)} is not allowed{place}: {reason}.")


def plain(value: Any) -> Any:
    """A value as JSON and YAML can hold it. An object of the user's becomes its name."""
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(inner) for key, inner in value.items()}
    if hasattr(value, "as_plain"):
        return plain(value.as_plain())
    if isinstance(value, list | tuple):
        return [plain(inner) for inner in value]
    if isinstance(value, Path):
        return str(value)
    named = value if hasattr(value, "__qualname__") else type(value)
    return f"{named.__module__}:{named.__qualname__}"


def _short(value: Any) -> str:
    return value[:60] if isinstance(value, str) else reprlib.repr(value)


@functools.cache
def _adapter(hint: Any) -> TypeAdapter[Any]:
    return TypeAdapter(hint, config=_RULES)
