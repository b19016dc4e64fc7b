"""The YAML files: the built-in groups, and those in the user's own folder."""

import contextlib
import functools
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, cast

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.singleton import Singleton
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException
from hydra.version import VersionBase
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from islands.config.objects import BASES, has_no_file, node_for
from islands.core.types import Plain
from islands.errors import BadInput, did_you_mean

OPERATOR_GROUPS = ("selection", "crossover", "mutation")
GROUPS = (
    "problem",
    "genome",
    "algorithm",
    *OPERATOR_GROUPS,
    "topology",
    "migration",
    "runtime",
    "tracking",
)

_SWEEP_KEYS = {"grid", "seeds", "trials", "confirm"}
_PACKAGE = Path(__file__).parents[1]
# A wheel holds conf/ inside the package; a checkout holds it beside the package.
BUILT_IN = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
_UNREADABLE = (HydraException, OmegaConfBaseException, yaml.YAMLError, OSError, ValueError)


class Catalogue:
    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = None if folder is None else Path(folder).expanduser().resolve()
        self._files = _files(BUILT_IN)
        self._presets: dict[str, Plain] = {}
        own = {}
        if self.folder is not None:
            if not self.folder.is_dir():
                raise BadInput(f"The config folder {folder} does not exist.")
            own = _files(self.folder)
            for clash in own.keys() & self._files.keys():
                raise BadInput(
                    f"{own[clash]} has the name of a built-in config, so Hydra would ignore it. "
                    "Rename it."
                )
            # A `_target_` may name a module in the folder, beside it, or in the working folder.
            places = map(str, (self.folder, self.folder.parent, Path.cwd()))
            sys.path += [place for place in dict.fromkeys(places) if place not in sys.path]
        self._files |= own
        self._revision = tuple((path, path.stat().st_mtime_ns) for path in own.values())

    def options(self, group: str) -> list[str]:
        return sorted(option for of_group, option in self._files if of_group == group)

    def compose(self, choices: Mapping[str, str]) -> Plain:
        """The root config with these options, unresolved. Callers share it: do not change it."""
        nodes = {g: node_for(g, option) for g, option in choices.items() if has_no_file(option)}
        in_files = {group: option for group, option in choices.items() if group not in nodes}
        for group, option in in_files.items():
            self._require(group, option)
        return _compose(self.folder, self._revision, tuple(sorted(in_files.items()))) | nodes

    def preset(self, name: str) -> Plain:
        """An experiment's file, with its defaults list turned into choices of groups."""
        if not isinstance(name, str) or name not in self._presets:
            self._presets[name] = self._read_preset(self._require("experiment", name))
        return self._presets[name]

    def _read_preset(self, path: Path) -> Plain:
        try:
            content = OmegaConf.load(path)
        except _UNREADABLE as error:
            raise BadInput(f"{path} cannot be read: {error}") from None
        if not isinstance(content, DictConfig):
            raise BadInput(f"{path} must map keys to values.")
        settings = cast(Plain, OmegaConf.to_container(content))
        choices: Plain = {}
        for entry in settings.pop("defaults", None) or []:
            if isinstance(entry, dict):
                choices |= {key.split("/")[-1].split()[-1]: value for key, value in entry.items()}
            elif entry != "_self_":
                raise BadInput(f"{path}: write `- override /GROUP: OPTION`, not `- {entry}`.")
        sweep = settings.pop("sweep", None) or {}
        if not isinstance(sweep, dict) or not isinstance(sweep.get("grid", {}), dict):
            raise BadInput(f"{path}: `sweep` must be a mapping, and so must its `grid`.")
        for key in sweep.keys() - _SWEEP_KEYS:
            raise BadInput(f"{path}: there is no sweep.{key}. {did_you_mean(key, _SWEEP_KEYS)}")
        if not (choices or settings or sweep):
            raise BadInput(f"{path} sets nothing.")
        return {"choices": choices, "settings": settings, "sweep": sweep}

    def _require(self, group: str, option: Any) -> Path:
        if group in BASES and not isinstance(option, str):
            base = "Algorithm" if group == "algorithm" else BASES[group].__name__
            raise BadInput(f"{group} takes a name or an islands.{base}, not {option!r:.80}.")
        if not isinstance(option, str) or (group, option) not in self._files:
            hint = did_you_mean(str(option), self.options(group))
            raise BadInput(f"There is no {group}={option}. {hint}")
        return self._files[group, option]


@functools.cache
def default_choices() -> dict[str, str]:
    defaults = yaml.safe_load((BUILT_IN / "config.yaml").read_bytes())["defaults"]
    entries = (entry.items() for entry in defaults if isinstance(entry, dict))
    return {group: option for ((group, option),) in entries if option}


def _files(folder: Path) -> dict[tuple[str, str], Path]:
    groups = (*GROUPS, "experiment")
    return {(g, path.stem): path for g in groups for path in (folder / g).glob("*.yaml")}


def _quoted(text: str) -> str:
    return str(QuotedString(text, Quote.single).with_quotes())


@functools.lru_cache(maxsize=1024)
def _compose(folder: Path | None, revision: object, choices: tuple[tuple[str, str], ...]) -> Plain:
    overrides = [f"{group}={_quoted(option)}" for group, option in choices]
    if folder is not None:
        overrides.append(f"hydra.searchpath=[{_quoted(f'file://{folder}')}]")
    try:
        with _own_hydra(), hydra.initialize_config_dir(str(BUILT_IN), version_base="1.3"):
            return cast(Plain, OmegaConf.to_container(hydra.compose("config", overrides)))
    except _UNREADABLE as error:
        raise BadInput(f"The config cannot be composed: {error.__cause__ or error}") from None


@contextlib.contextmanager
def _own_hydra() -> Iterator[None]:
    """The caller may be a Hydra application itself, and Hydra keeps its state in singletons."""
    store, instances = ConfigStore.instance(), Singleton._instances
    schemas = store.repo
    # Hydra would check each of our files against the caller's schema of the same name.
    store.repo = {name: node for name, node in schemas.items() if name != "config.yaml"}
    for group in store.repo.keys() & GROUPS:
        own = {path.name for path in (BUILT_IN / group).iterdir()}
        store.repo[group] = {name: node for name, node in schemas[group].items() if name not in own}
    kinds = (GlobalHydra, JobRuntime, VersionBase)
    callers: dict[type, Singleton] = {
        kind: instances.pop(kind) for kind in kinds if kind in instances
    }
    try:
        yield
    finally:
        store.repo = schemas
        for kind in kinds:
            instances.pop(kind, None)
        instances.update(callers)
