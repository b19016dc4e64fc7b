"""The user's settings, from the command line, Python or a preset, as one flat mapping."""

import itertools
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from islands.config.catalogue import GROUPS, Catalogue
from islands.config.objects import Option, is_component
from islands.core.builtin import builtin
from islands.errors import BadInput

Overrides = dict[str, Any]
SECTIONS = (*GROUPS, "stop", "checkpoint", "evaluation")
LONGEST_VALUE, DEEPEST_VALUE = 50_000, 20
QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", re.DOTALL)


@dataclass(frozen=True)
class Typed:
    """A value as it was typed. How to read it depends on the key's type."""

    text: str

    def as_text(self) -> str:
        """The characters themselves, less Hydra's quotes or escaped commas."""
        if QUOTED.fullmatch(self.text):
            return self.text[1:-1].replace("\\" + self.text[0], self.text[0])
        return self.text.replace("\\,", ",")

    def parsed(self, key: str) -> Override | None:
        """The value in Hydra's grammar, or None if it is not in it."""
        steps = ((c in "[{(") - (c in "]})") for c in self.text)
        if (
            len(self.text) > LONGEST_VALUE
            or max(itertools.accumulate(steps, initial=0)) > DEEPEST_VALUE
        ):
            raise BadInput(
                f"The value of {key} is longer than {LONGEST_VALUE:,} characters or nested "
                f"more than {DEEPEST_VALUE} deep."
            )
        try:
            return OverridesParser.create().parse_override(f"key={self.text}")
        except HydraException:
            return None


@dataclass(frozen=True)
class Expression:
    """A value that holds `${...}` for OmegaConf to resolve."""

    source: Any


@dataclass(frozen=True)
class Named:
    """A value with the name that stands for it in the records, as a closure needs."""

    value: Any
    name: Any


def from_yaml(value: Any) -> Any:
    return Expression(value) if "${" in str(value) else value


def from_arguments(arguments: Iterable[str]) -> Overrides:
    overrides: Overrides = {}
    for argument in arguments:
        key, equals, text = argument.partition("=")
        if key.startswith("~"):
            key, equals, text = key[1:], "=", "null"
        if not equals or not key.strip("+ "):
            shown = re.sub(r"(?s).*@", "...@", argument)  # it may be the rest of a password
            raise BadInput(
                f"{shown!r} is not KEY=VALUE. Put quotes around a value that holds spaces."
            )
        try:
            argument.encode()
        except UnicodeEncodeError:
            raise BadInput(f"{argument!r} is not valid UTF-8.") from None
        # Hydra's + adds a key without checking it. Here every key is checked.
        overrides[key.lstrip("+").strip()] = Typed(text)
    return overrides


def flatten(settings: Mapping[Any, Any], leaf: Callable[[Any], Any] = builtin) -> Overrides:
    """Turn {"mutation": {"rate": 0.1}} into {"mutation.rate": 0.1}. Deeper mappings are values."""
    flat: Overrides = {}
    for key, value in (
        _resolved(settings) if isinstance(settings, DictConfig) else settings
    ).items():
        key = str(key)
        holds_keys = key in SECTIONS or re.fullmatch(r"island(\.\w+(\.\w+)?)?", key)
        if holds_keys and isinstance(value, Mapping):
            flat |= flatten({f"{key}.{name}": inner for name, inner in value.items()}, leaf)
        else:
            flat[key] = leaf(value)
    return flat


def _resolved(config: DictConfig) -> dict[Any, Any]:
    """A text that only reads the environment stays an expression, so that it is not stored."""

    def merged(value: Any, written: Any, depth: int) -> Any:
        if depth < 2 and isinstance(value, dict) and isinstance(written, dict):
            return {key: merged(inner, written[key], depth + 1) for key, inner in value.items()}
        only_env = isinstance(written, str) and 0 < written.count("${") == written.count(
            "${oc.env:"
        )
        return Expression(written) if only_env else value

    try:
        values = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    except OmegaConfBaseException as error:
        raise BadInput(f"The config cannot be resolved: {str(error).splitlines()[0]}") from None
    return dict(merged(values, OmegaConf.to_container(config), 0))


def name_of(value: Any) -> Any:
    """The option that a value chooses in a group."""
    if isinstance(value, Named) and is_component(value.value):
        return Option(value.name, value.value)
    if is_component(value):
        kind = value if isinstance(value, type) else type(value)
        return Option(f"{kind.__module__}:{kind.__qualname__}", value)
    return value.as_text() if isinstance(value, Typed) else value


def with_preset(overrides: Overrides, catalogue: Catalogue) -> Overrides:
    """Put the settings of `experiment=NAME` under the user's own."""
    overrides = dict(overrides)
    name = name_of(overrides.pop("experiment", None))
    if name is None:
        return overrides
    content = catalogue.preset(name)
    return under(content["choices"] | flatten(content["settings"], from_yaml), overrides)


def under(base: Overrides, overrides: Overrides) -> Overrides:
    """What the base says of one option must not reach another that the user chose."""
    for group in GROUPS:
        if group in base and name_of(overrides.get(group, base[group])) != name_of(base[group]):
            base = {key: value for key, value in base.items() if not key.startswith(f"{group}.")}
    return without_replaced_budgets(base, overrides) | overrides


def extended(stored: Overrides, changes: Overrides, given: Collection[str]) -> Overrides:
    """Settings with a resume's changes. A new budget ends a stagnation unless it was `given`."""
    kept = {key: stored[key] for key in ("stop.stagnation",) if key in given and key in stored}
    return under(stored, kept | changes)


BUDGETS = ("stop.generations", "stop.evaluations", "stop.seconds")


def without_replaced_budgets(defaults: Overrides, overrides: Overrides) -> Overrides:
    """A budget that the user gives replaces the default one, whatever its unit."""
    if all(overrides.get(key) in (None, Typed("null")) for key in BUDGETS):
        return defaults
    replaced = (*BUDGETS, "stop.stagnation")
    return {key: None if key in replaced else value for key, value in defaults.items()}
