"""Options that have no YAML file: an object from Python, or a class named as MODULE:NAME."""

import dataclasses
import json
from typing import Any

from islands.algorithms.algorithm import Method
from islands.archipelago.migration import Migration
from islands.archipelago.topology import Topology
from islands.core import own_code
from islands.core.types import Plain
from islands.errors import BadInput
from islands.operators.operator import Crossover, Mutation, Selection
from islands.problems.problem import Problem

BASES: dict[str, type] = {
    "problem": Problem,
    "algorithm": Method,
    "selection": Selection,
    "crossover": Crossover,
    "mutation": Mutation,
    "topology": Topology,
    "migration": Migration,
}
LONGEST_SETTING = 1000
"""An attribute whose JSON is longer is data, and is not recorded as a setting."""
_OPERATORS = {"selection": "tournament", "crossover": "uniform", "mutation": "gaussian"}


class Option(str):
    """The name of an option that was given as an object or a class, which it carries along."""

    thing: Any

    def __new__(cls, name: str, thing: Any) -> "Option":
        option = super().__new__(cls, name)
        option.thing = thing
        return option


def is_component(value: Any) -> bool:
    return issubclass(value if isinstance(value, type) else type(value), tuple(BASES.values()))


def has_no_file(option: Any) -> bool:
    return isinstance(option, str) and ":" in option


def instance_in(option: str) -> Any:
    thing = getattr(option, "thing", None)
    return None if isinstance(thing, type) else thing


def node_for(group: str, option: str) -> Plain:
    """What the option's YAML file would hold."""
    thing = option.thing if isinstance(option, Option) else _loaded(group, option)
    kind = thing if isinstance(thing, type) else type(thing)
    node: Plain = {"_target_": kind}
    if group == "problem":
        several = {"algorithm": "nsga2", "population": 50}
        node["suggests"] = {"algorithm": "auto", "population": 20, "crossover": "sbx"}
        node["suggests"] |= {"stop.generations": None, "stop.evaluations": 10_000}
        node["suggests"] |= getattr(getattr(thing, "space", None), "suggestions", {})
        node["suggests"] |= several if getattr(thing, "objectives", 1) != 1 else {}
    if group == "algorithm" and thing is kind and dataclasses.is_dataclass(kind):
        fields = {own.name for own in dataclasses.fields(kind)}
        node["uses"] = {name: own for name, own in _OPERATORS.items() if name in fields}
    return node


def settings_of(instance: Any, names: list[str]) -> Plain:
    """Its constructor's arguments that it keeps under the same names, as small plain values."""
    settings = {}
    for name in names:
        try:
            text = json.dumps(value := getattr(instance, name), allow_nan=False)
        except (AttributeError, TypeError, ValueError):
            continue
        if len(text) <= LONGEST_SETTING:
            settings[name] = value
    return settings


def with_settings(instance: Any, settings: Plain, names: list[str]) -> Any:
    """The object itself, or a new one if a sweep or a key has changed some of its settings."""
    own = settings_of(instance, names)
    changed = {k: v for k, v in settings.items() if _as_json(v) != _as_json(own.get(k, v))}
    if not changed:
        return instance
    if dataclasses.is_dataclass(instance) and not isinstance(instance, type):
        return dataclasses.replace(instance, **changed)
    if len(own) < len(names):
        raise BadInput(
            f"{min(changed)} cannot be set on a {type(instance).__name__}, since it is not a "
            "dataclass and its other arguments are not known. Pass an object for each value."
        )
    return type(instance)(**settings)


def _as_json(value: Any) -> Any:
    return json.loads(json.dumps(value, default=str))


def _loaded(group: str, option: str) -> Any:
    try:
        found = own_code.load(group, option.partition(" #")[0])
    except BadInput as error:
        if option.partition(":")[0].endswith(".py"):
            raise
        again = f"islands.resume(ID, {{{group!r}: ...}})"
        raise BadInput(f"{error} To resume, give the object again: {again}.") from None
    if not isinstance(found, type):
        raise BadInput(f"{group}={option} must name a class.")
    return found
