"""Composition in stages: the problem, then the algorithm, then the groups that it uses.

One defaults list would leave unused operators in the config, and let one operator's values leak
into another.
"""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import hydra
from annotated_types import Ge, Le
from omegaconf import MISSING, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from islands.archipelago.spec import Stop
from islands.config.catalogue import GROUPS, OPERATOR_GROUPS, Catalogue, default_choices
from islands.config.objects import has_no_file, instance_in, settings_of
from islands.config.overrides import (
    Expression,
    Named,
    Overrides,
    from_yaml,
    name_of,
    without_replaced_budgets,
)
from islands.config.values import Parameter, check, parameters, plain, public, read
from islands.core.types import Count, Plain
from islands.errors import BadInput, did_you_mean
from islands.problems.problem import Problem
from islands.runtime.settings import Checkpoints, Evaluation

_FIXED_SECTIONS = {"stop": Stop, "evaluation": Evaluation, "checkpoint": Checkpoints}
_TOP_LEVEL = {
    "seed": Parameter(Annotated[int, Ge(0), Le(2**63 - 1)]),
    "islands": Parameter(Annotated[int, Ge(1), Le(10_000)]),
    "population": Parameter(Count),
    "initial": Parameter(list[Any] | Path),
}
_NOT_SETTINGS = ("_target_", "suggests", "uses")


@dataclass
class Outline:
    """The chosen options and the keys that they take, before any value is read."""

    choices: dict[str, str]
    components: dict[str, type]
    keys: dict[str, Parameter]
    defaults: Overrides
    notices: list[str]

    def key_of(self, key: str) -> str | None:
        """The key itself, or the mapping that it is an entry of."""
        known = ".".join(key.split(".")[:2])
        return known if known in self.keys else None

    def why_unused(self, key: str) -> str:
        group = key.split(".")[0]
        if group in OPERATOR_GROUPS and group not in self.choices:
            return f"{key} is not used by algorithm={self.choices['algorithm']}."
        if group == "genome" and group not in self.choices:
            return f"{key} is not used by problem={self.choices['problem']}."
        if group not in self.components:
            return f"There is no key {key}. {did_you_mean(key, [*self.keys, *GROUPS])}"
        siblings = {k.split(".")[1]: k for k in self.keys if k.startswith(f"{group}.")}
        hint = did_you_mean(key.partition(".")[2], siblings) or "It takes no keys."
        owner = f"{group}={self.choices[group]}" if group in self.choices else group
        return f"{owner} has no key {key}. {hint.replace('mean ', f'mean {group}.')}"


@dataclass
class Resolved:
    outline: Outline
    values: Overrides = field(default_factory=dict)
    hidden: Overrides = field(default_factory=dict)
    """For values that may come from the environment: the expression to show in their place."""
    unused: list[str] = field(default_factory=list)
    expressions: Overrides = field(default_factory=dict)
    """What was written for the values that were interpolated."""
    names: Overrides = field(default_factory=dict)
    """For values that came with a name: that name."""

    @property
    def interpolates(self) -> bool:
        """Whether an expression may depend on the seed."""
        return "seed" in str(self.expressions)

    def from_environment(self) -> dict[str, str]:
        """The texts that came from the environment, each with the expression that gave it."""
        found = {}
        for name in re.findall(r"oc\.env:\s*(\w+)", str(self.hidden)):
            found[os.environ.get(name, "")] = f"${{oc.env:{name}}}"
        for key, source in self.hidden.items():
            if isinstance(source, str) and _reads_environment(source):
                found[str(self.values[key])] = source
        return {text: source for text, source in found.items() if text}

    def arguments(self, section: str) -> Plain:
        prefix = f"{section}."
        return {k.removeprefix(prefix): v for k, v in self.values.items() if k.startswith(prefix)}

    def public(self) -> Overrides:
        """The choices and the values, as they may be stored and printed."""
        flat = public(self.outline.choices | self.values | self.hidden) | self.names
        order = ["seed", "islands", "population", "initial", *GROUPS, *_FIXED_SECTIONS]
        return dict(sorted(flat.items(), key=lambda item: order.index(item[0].split(".")[0])))


def outline(overrides: Overrides, catalogue: Catalogue) -> Outline:
    given = {group: name_of(overrides[group]) for group in GROUPS if group in overrides}
    for group, option in given.items():
        if "," in str(option):
            raise BadInput(f"{group}={option} gives several options. Use `islands sweep`.")
    choices = {group: given.get(group, default) for group, default in default_choices().items()}
    suggested = _suggested_by_problem(choices["problem"], catalogue.compose(choices), overrides)

    for group, option in catalogue.compose(choices)["problem"].get("uses", {}).items():
        choices[group] = given.get(group, option)

    notices = []
    choices["algorithm"] = given.get("algorithm", suggested.get("algorithm", "generational"))
    uses = catalogue.compose(choices)["algorithm"].get("uses", {})
    operator_keys = [k for k in overrides if k.split(".")[0] in set(OPERATOR_GROUPS) - set(uses)]
    if operator_keys and "algorithm" not in given:
        choices["algorithm"] = "generational"
        uses = catalogue.compose(choices)["algorithm"]["uses"]
        notices.append(f"Using algorithm=generational, because {operator_keys[0]} is set.")
    own = catalogue.compose(choices)["algorithm"].get("suggests", {})
    overruled = {
        group for group in GROUPS if suggested.get(group, own.get(group)) != own.get(group)
    }
    suggested = {k: v for k, v in own.items() if k.split(".")[0] not in overruled} | suggested
    for group, option in (
        {g: choices[g] for g in ("topology", "migration", "runtime")} | uses
    ).items():
        choices[group] = given.get(group, suggested.get(group, option))

    tree = catalogue.compose(choices)
    components = {g: _component(g, option, tree[g]) for g, option in choices.items()}
    components |= _FIXED_SECTIONS
    keys, defaults = dict(_TOP_LEVEL), {key: tree[key] for key in _TOP_LEVEL}
    for section, component in components.items():
        declared = {
            n: p for n, p in parameters(component).items() if n not in tree[section].get("uses", {})
        }
        written = {n: v for n, v in tree[section].items() if n not in _NOT_SETTINGS}
        if (instance := instance_in(choices.get(section, ""))) is not None:
            written = settings_of(instance, list(declared))
            declared = {name: declared[name] for name in written}
        for name in written.keys() - declared.keys():
            raise BadInput(
                f"The file of {section}={choices.get(section)} sets {name}, which "
                f"{component.__name__} does not take. {did_you_mean(name, declared)}"
            )
        for name, parameter in declared.items():
            keys[f"{section}.{name}"] = parameter
            defaults[f"{section}.{name}"] = written.get(name, parameter.default)

    result = Outline(choices, components, keys, defaults, notices)
    for key, value in suggested.items():
        group = key.split(".")[0]
        # A suggested value holds only for the option that was suggested with it.
        if key in GROUPS or (group in GROUPS and choices.get(group) != suggested.get(group)):
            continue
        if key not in keys:
            raise BadInput(f"A config file suggests {key}: {result.why_unused(key)}")
        defaults[key] = value
    return result


def resolve(overrides: Overrides, catalogue: Catalogue) -> Resolved:
    shape = outline(overrides, catalogue)
    names = {k: v.name for k, v in overrides.items() if isinstance(v, Named) and k in shape.keys}
    resolved = Resolved(shape, names=names)
    defaults = {key: from_yaml(value) for key, value in shape.defaults.items()}
    values = without_replaced_budgets(defaults, overrides)
    for key, value in sorted(overrides.items()):
        known = shape.key_of(key)
        if known == key:
            values[key] = read(key, value, shape.keys[key])
        elif known is not None:
            values[known] = _with_entry(key, values[known], key.split(".")[2:], value)
        elif key not in shape.choices:
            resolved.unused.append(key)
    for key in values.keys() - {shape.key_of(key) for key in overrides}:
        if isinstance(values[key], str) and values[key] == MISSING:
            # A misspelt key is the likelier cause of a missing one.
            cause = "".join(f" {shape.why_unused(unused)}" for unused in resolved.unused[:1])
            if has_no_file(shape.choices.get(group := key.split(".")[0])):
                cause += (
                    f" To resume, give the object again: islands.resume(ID, {{{group!r}: ...}})."
                )
            raise BadInput(f"{key} must be given.{cause}")

    expressions = {key: v.source for key, v in values.items() if isinstance(v, Expression)}
    for key in values.keys() - expressions.keys():
        values[key] = check(key, values[key], shape.keys[key])
    if expressions:
        resolved.expressions = expressions
        resolved.hidden = expressions if any(map(_reads_environment, expressions.values())) else {}
        for key, value in _interpolate(values, expressions).items():
            values[key] = check(key, value, shape.keys[key], resolved.hidden.get(key))
    resolved.values = values
    return resolved


def _suggested_by_problem(option: str, tree: Plain, overrides: Overrides) -> Plain:
    written: Plain = tree["problem"]
    component = _component("problem", option, written)

    def given(name: str) -> Any:
        key, parameter = f"problem.{name}", parameters(component)[name]
        value = read(key, overrides.get(key, written.get(name)), parameter)
        for entry in sorted(entry for entry in overrides if entry.startswith(f"{key}.")):
            value = _with_entry(entry, value, entry.split(".")[2:], overrides[entry])
        return value

    may_suggest = issubclass(component, Problem) and instance_in(option) is None
    further = component.suggestions(given) if may_suggest else {}  # type: ignore[attr-defined]
    return dict(written.get("suggests", {})) | further


def _reads_environment(source: Any) -> bool:
    if isinstance(source, dict | list):
        return any(map(_reads_environment, source.values() if isinstance(source, dict) else source))
    return bool(re.search(r"(?<!\\)(\\\\)*\$\{\s*oc\.env", str(source)))


def _component(group: str, option: str, node: Plain) -> type:
    if isinstance(kind := node.get("_target_"), type):
        return kind
    try:
        component = hydra.utils.get_object(node["_target_"]) if "_target_" in node else None
    except (ImportError, ValueError) as error:
        raise BadInput(
            f"{group}={option} cannot load {node['_target_']}: {error.__cause__ or error}"
        ) from None
    if not isinstance(component, type):
        raise BadInput(f"The file of {group}={option} must name a class in `_target_`.")
    return component


def _with_entry(key: str, mapping: Any, path: list[str], value: Any) -> Any:
    if not path:
        found = read(key, value, Parameter(Any))
        return value.as_text() if isinstance(found, Expression) and found is not value else found
    if mapping is None or (isinstance(mapping, str) and mapping == MISSING):
        mapping = {}
    if not isinstance(mapping, dict):
        raise BadInput(f"There is no key {key}: the key above it holds no mapping.")
    return mapping | {path[0]: _with_entry(key, mapping.get(path[0]), path[1:], value)}


def escaped(value: Any) -> Any:
    """A plain value, written so that OmegaConf reads its text as text."""
    if isinstance(value, str):
        return re.sub(r"(\\*)\$\{", r"\1\1\\${", value)
    if isinstance(value, dict):
        return {key: escaped(inner) for key, inner in value.items()}
    return [escaped(inner) for inner in value] if isinstance(value, list) else value


def nested(flat: Overrides) -> Plain:
    tree: Plain = {}
    for key, value in flat.items():
        section, dot, name = key.partition(".")
        if dot:
            tree.setdefault(section, {})[name] = value
        else:
            tree[key] = value
    return tree


def _interpolate(values: Overrides, expressions: Overrides) -> Overrides:
    literals = {key: escaped(plain(v)) for key, v in values.items() if key not in expressions}
    try:
        tree = OmegaConf.create(nested(literals | expressions))
        found = {key: OmegaConf.select(tree, key, throw_on_missing=True) for key in expressions}
        return {
            key: OmegaConf.to_container(v, resolve=True) if OmegaConf.is_config(v) else v
            for key, v in found.items()
        }
    except OmegaConfBaseException as error:
        reason = str(error).splitlines()[0]
        raise BadInput(f"{error.full_key} cannot be resolved: {reason}") from None
