"""From the points of a sweep to checked runs. A stored sweep goes on with its stored settings."""

import contextlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from islands.config.catalogue import GROUPS, OPERATOR_GROUPS
from islands.config.grid import Interval, ends_of, points_of, refuse_if_large
from islands.config.overrides import Expression, Overrides, extended, name_of, with_preset
from islands.config.request import Request
from islands.config.run_config import Composer, RunConfig
from islands.config.values import public
from islands.core.types import Plain
from islands.errors import BadInput


class Entry(NamedTuple):
    """One setting of a sweep."""

    point: Plain
    """The swept values as the run took them. A key that it does not use has None."""
    config: RunConfig
    asked: Overrides
    """The swept values as they were given."""


@dataclass(frozen=True)
class StoredSettings:
    """All the settings that a sweep's points had, whatever the defaults and presets are today."""

    shared: Overrides
    points: list[tuple[Plain, Overrides]]
    """Each point as it was asked, with the settings that are not shared."""
    expressions: Sequence[str] = ()

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "StoredSettings":
        shared = shared_settings([entry.config for entry in entries])
        points = [
            (public(e.asked), {k: v for k, v in e.config.settings.items() if k not in shared})
            for e in entries
        ]
        return cls(shared, points, sorted({key for e in entries for key in e.config.expressions}))


@dataclass
class Plan:
    request: Request
    composer: Composer
    stored: StoredSettings | None = None
    changes: Overrides = field(default_factory=dict)
    """What a resume changes or gives again. The request holds it already."""

    def __post_init__(self) -> None:
        points = self.stored.points if self.stored else []
        self._stored_points = {_key(point): (point, own) for point, own in points}

    def entries(self) -> list[Entry]:
        """Every setting, checked before any run starts. Of a tuning, the ends of its ranges."""
        request = self.request
        if request.kind == "baseline":
            refuse_if_large({"arrangement": range(4)}, request.counts["seeds"])
            return self._arrangements()
        if request.kind == "tune":
            return self._distinct(ends_of(request.grid))
        for key, values in request.grid.items():
            if isinstance(values, Interval):
                raise BadInput(
                    f"{key} is an interval, which a grid cannot cover. Use `islands tune`."
                )
        refuse_if_large(request.grid, request.counts["seeds"])
        return self._distinct(points_of(request.grid))

    def entry_at(self, point: Overrides) -> Entry:
        overrides = self._asked(point) if self.stored is None else self._as_stored(point)
        config = self.composer.compose_leniently(overrides)
        taken = {key: config.settings.get(key, public(name_of(v))) for key, v in point.items()}
        taken = {key: "null" if value is None else value for key, value in taken.items()}
        return Entry(taken | dict.fromkeys(point.keys() & config.unused.keys()), config, point)

    def _asked(self, point: Overrides) -> Overrides:
        return with_preset(self.request.fixed | point, self.composer.catalogue)

    def _distinct(self, points: Iterable[Overrides]) -> list[Entry]:
        """A key applies where it is used, and must be used somewhere."""
        entries: dict[str, Entry] = {}
        never_used: dict[str, str] | None = None
        for point in points:
            entry = self.entry_at(point)
            entries.setdefault(json.dumps(entry.point), entry)
            unused = entry.config.unused
            never_used = {k: v for k, v in unused.items() if never_used is None or k in never_used}
        for key, reason in (never_used or {}).items():
            if self.stored is None or key in self.changes:
                raise BadInput(reason)
        return list(entries.values())

    def _as_stored(self, point: Overrides) -> Overrides:
        """A tuning asks for new points. These take what the nearest stored one has in common."""
        assert self.stored is not None
        nearest, own = self._nearest(point)
        asked, today = self._today(point)
        stored = self.stored.shared | own
        if _key(nearest) != _key(point):
            there = self._today(nearest)[1]
            differing = {key for key in today.keys() | there if today.get(key) != there.get(key)}
            stored = {k: v for k, v in stored.items() if not {k, k.split(".")[0]} & differing}
        stored = {
            key: Expression(value) if key in self.stored.expressions else value
            for key, value in stored.items()
            if not isinstance(today.get(key), Expression)  # it may depend on the seed
        }
        swept = {key: value for key, value in point.items() if key != "experiment"}
        return extended(today | asked | stored, self.changes, given=asked) | swept

    def _nearest(self, point: Overrides) -> tuple[Overrides, Overrides]:
        def likeness(stored: tuple[Plain, Overrides]) -> tuple[int, int]:
            equal = [key for key, value in public(point).items() if stored[0].get(key) == value]
            return sum(key in GROUPS for key in equal), len(equal)

        known = self._stored_points
        return known.get(_key(point)) or max(known.values(), key=likeness, default=(point, {}))

    def _today(self, point: Overrides) -> tuple[Overrides, Overrides]:
        """What was asked for, and all the settings that follow from it now."""
        with contextlib.suppress(BadInput):  # its preset may be gone, and the stored ones do
            asked = self._asked(point)
            return asked, self.composer.settings_of(asked)
        return {key: v for key, v in self.request.fixed.items() if key != "experiment"}, {}

    def _arrangements(self) -> list[Entry]:
        """A baseline's request holds every setting of its run, so no default is left to change."""
        fixed, compose = self.request.fixed, self.composer.compose_leniently

        def without(*sections: str) -> Overrides:
            return {key: value for key, value in fixed.items() if key.split(".")[0] not in sections}

        own = compose(fixed)
        islands = own.spec.islands
        variants = {
            "isolated islands": without("topology") | {"topology": "none"},
            "one population": without("island", "topology")
            | {"islands": 1, "population": sum(island.population for island in islands)},
        }
        variants = variants if len(islands) > 1 else {}
        variants["random search"] = without("island", "algorithm", *OPERATOR_GROUPS)
        variants["random search"] |= {"algorithm": "random"}
        configs = {"as it ran": own} | {name: compose(v) for name, v in variants.items()}
        return [
            Entry({"arrangement": name}, config, {"arrangement": name})
            for name, config in configs.items()
            if config is own or config.settings != own.settings
        ]


def shared_settings(configs: Sequence[RunConfig]) -> Overrides:
    return {
        key: value
        for key, value in configs[0].settings.items()
        if all(key in config.settings and config.settings[key] == value for config in configs)
    }


def _key(point: Overrides) -> str:
    return json.dumps(public(point), sort_keys=True)
