"""Resolving a run's settings where some islands have keys of their own."""

import re
from typing import NamedTuple

from islands.config.catalogue import OPERATOR_GROUPS, Catalogue
from islands.config.overrides import Overrides
from islands.config.stages import Resolved, resolve
from islands.errors import BadInput, did_you_mean
from islands.secrets import without_credentials
from islands.tracking.settings import usual_experiment

PER_ISLAND = ("population", "initial", "algorithm", *OPERATOR_GROUPS)


class Resolution(NamedTuple):
    base: Resolved
    special: dict[int, Resolved]
    """The islands that have keys of their own."""
    settings: Overrides
    hidden: list[str]
    """The keys whose settings are expressions, because their values come from the environment."""
    expressions: Overrides
    unused: dict[str, str]
    """The overrides that no island uses, each with the reason."""


def resolve_islands(overrides: Overrides, catalogue: Catalogue) -> Resolution:
    shared, own = split_by_island(overrides)
    base = resolve(shared, catalogue)
    count = base.values["islands"]
    for index in own.keys() - range(count):
        raise BadInput(f"There is no island.{index}: islands={count} end at {count - 1}.")
    special = {i: resolve(shared | own[i], catalogue) for i in sorted(own)}

    # A shared key needs one island that uses it; an island's own key needs that island.
    unused = {
        key: base.outline.why_unused(key)
        for key in base.unused
        if all(key in island.unused for island in special.values())
    }
    for index, island in special.items():
        for key in own[index].keys() & island.unused:
            unused[f"island.{index}.{key}"] = f"island.{index}: {island.outline.why_unused(key)}"

    if base.values.get("tracking.experiment", "") is None:
        base.values["tracking.experiment"] = usual_experiment()
    settings, hidden, expressions = base.public(), list(base.hidden), dict(base.expressions)
    if base.values.get("tracking.uri") and "tracking.uri" not in hidden:
        settings["tracking.uri"] = without_credentials(base.values["tracking.uri"])
    common = island_settings(base)
    for index, island in special.items():
        for key, value in _differences(island_settings(island), common).items():
            settings[name := f"island.{index}.{key}"] = value
            hidden += [name] * (key in island.hidden)
            if key in island.expressions:
                expressions[name] = island.expressions[key]
    return Resolution(base, special, settings, hidden, expressions, unused)


def split_by_island(overrides: Overrides) -> tuple[Overrides, dict[int, Overrides]]:
    shared: Overrides = {}
    own: dict[int, Overrides] = {}
    for key, value in overrides.items():
        if not key.startswith("island."):
            shared[key] = value
        elif not (match := re.fullmatch(r"island\.([0-9]{1,9})\.((\w+).*)", key)):
            raise BadInput(f"{key} must name an island and a key, as in island.0.mutation.rate.")
        elif match[3] not in PER_ISLAND:
            raise BadInput(f"{key} cannot differ by island. {did_you_mean(match[3], PER_ISLAND)}")
        else:
            own.setdefault(int(match[1]), {})[match[2]] = value
    return shared, own


def island_settings(resolved: Resolved) -> Overrides:
    return {k: v for k, v in resolved.public().items() if k.split(".")[0] in PER_ISLAND}


def _differences(own: Overrides, common: Overrides) -> Overrides:
    return {key: value for key, value in own.items() if key not in common or common[key] != value}
