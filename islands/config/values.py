"""Reading and checking one value, against the annotation in its component's constructor."""

import functools
import inspect
import math
import re
import reprlib
import types
import typing
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from omegaconf import MISSING
from pydantic import ConfigDict, TypeAdapter, ValidationError

from islands.config.objects import Option
from islands.config.overrides import Expression, Named, Typed
from islands.core.tagging import untagged
from islands.core.types import Name
from islands.errors import BadInput
from islands.secrets import with_texts_redacted
from islands.spaces.variables import Choice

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
    if isinstance(value, Named):
        return read(key, value.value, parameter)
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


def _import_path(thing: Any) -> str:
    named = thing if hasattr(thing, "__qualname__") else type(thing)
    return f"{named.__module__}:{named.__qualname__}"


def plain(value: Any, stand_in: Callable[[Any], Any] = _import_path) -> Any:
    """A value as JSON and YAML can hold it. An object of the user's becomes its name."""
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist(), stand_in)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, Option):
        return str(value)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Named):
        return value.name
    if isinstance(value, Mapping):
        if value.keys() == {"choices"} and isinstance(value["choices"], list | tuple | range):
            value = Choice(untagged(value["choices"])).as_plain()  # which keeps tuples
        return {str(key): plain(inner, stand_in) for key, inner in value.items()}
    if hasattr(value, "as_plain"):
        return plain(value.as_plain(), stand_in)
    if isinstance(value, list | tuple):
        return [plain(inner, stand_in) for inner in value]
    return str(value) if isinstance(value, Path) else stand_in(value)


def public(value: Any) -> Any:
    """A value as it may be stored and printed."""
    return with_texts_redacted(plain(value))


def exactly(value: Any) -> str:
    """Equal only for the same value. Two closures of one function have the same name."""
    return repr(plain(value, id))


def _short(value: Any) -> str:
    value = with_texts_redacted(value)  # first, since a secret that is cut is not recognised
    return value[:60] if isinstance(value, str) else reprlib.repr(value)


@functools.cache
def _adapter(hint: Any) -> TypeAdapter[Any]:
    return TypeAdapter(hint, config=_RULES)
