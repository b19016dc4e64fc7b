"""From overrides to a checked run, with its problem, algorithms and operators built."""

import dataclasses
import hashlib
import inspect
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from islands.algorithms.allocation import BudgetAllocator
from islands.archipelago.progress import Callback
from islands.archipelago.spec import IslandSpec, RunSpec, Stop
from islands.archives import archive_for
from islands.config.catalogue import GROUPS, OPERATOR_GROUPS, Catalogue
from islands.config.initial import read_initial
from islands.config.inputs import Inputs, inputs_of, inputs_of_classes, inputs_of_objects
from islands.config.objects import BASES, has_no_file, instance_in, with_settings
from islands.config.origin import Origin
from islands.config.overrides import Expression, Overrides, name_of, with_preset
from islands.config.per_island import PER_ISLAND, Resolution, island_settings, resolve_islands
from islands.config.stages import Resolved, escaped, nested
from islands.config.values import exactly, parameters, public
from islands.core.own_code import is_built_in
from islands.errors import BadInput
from islands.problems.problem import Problem
from islands.runtime.settings import Checkpoints, Evaluation, InProcess, OnRay, Work
from islands.runtime.shipping import own_classes, own_objects
from islands.secrets import has_mask, redacted, secrets_in
from islands.spaces.space import Space
from islands.tracking.settings import Tracked, Untracked

_SEARCH = ("seed", "islands", "topology", "migration", *PER_ISLAND)
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
MOST_GENES = 500_000_000


@dataclass(frozen=True)
class RunConfig:
    spec: RunSpec
    runtime: OnRay | InProcess
    tracking: Tracked | Untracked
    evaluation: Evaluation
    checkpoint: Checkpoints
    settings: Overrides
    """Every choice and value, flat, with no secrets. Composing these gives the run again."""
    expressions: tuple[str, ...]
    """The settings that stand for a value from the environment."""
    given: tuple[str, ...]
    """The keys that the user set."""
    island_settings: tuple[Overrides, ...]
    origin: Origin
    inputs: Inputs
    """What, beside its settings, makes the problem this one."""
    search_inputs: Inputs
    """The same for the search: the user's own classes, and numbers from the environment."""
    notices: tuple[str, ...]
    unused: dict[str, str]
    """The overrides that no island uses, each with the reason."""
    interpolated_from: Overrides | None
    """The overrides, if a value may depend on the seed."""
    callback: Callback | None = None

    @property
    def work(self) -> Work:
        return Work(self.spec, self.evaluation, self.callback)

    def refuse_unused(self, keys: Collection[str]) -> None:
        """Raise `BadInput` if no island uses one of these overrides."""
        for key, reason in self.unused.items():
            if key in keys:
                raise BadInput(reason)

    def as_yaml(self) -> str:
        """The settings in the form of an experiment preset."""
        values = {
            key: value if key in self.expressions else escaped(value)
            for key, value in self.settings.items()
        }
        choices = [{f"override /{g}": values.pop(g)} for g in GROUPS if g in values]
        tree = {"defaults": choices} | nested(values)
        return "# @package _global_\n" + yaml.dump(
            tree, Dumper=_DUMPER, sort_keys=False, allow_unicode=True
        )


class Composer:
    """Makes runs. Those with the same problem share it, so its data is read once."""

    def __init__(self, config_dir: str | Path | None = None, origin: Origin | None = None) -> None:
        """A stored run has an `origin` in place of a `config_dir`."""
        self.catalogue = Catalogue(origin.config_dir_now() if origin else config_dir)
        self._origin = origin or Origin.here(config_dir)
        self._problems: dict[str, tuple[Problem, Inputs]] = {}
        self._classes: dict[tuple[type, ...], Inputs] = {}

    def compose(self, overrides: Overrides) -> RunConfig:
        name = name_of(overrides.get("experiment"))
        if "seeds" in overrides or (name and self.catalogue.preset(name)["sweep"]):
            raise BadInput("That is a sweep: start it with `islands sweep`.")
        config = self.compose_leniently(with_preset(overrides, self.catalogue))
        config.refuse_unused(config.unused)
        return config

    def compose_leniently(self, overrides: Overrides) -> RunConfig:
        """Leave it to the caller to refuse the unused keys."""
        resolution = resolve_islands(overrides, self.catalogue)
        parts = (resolution.base, *resolution.special.values())
        from_environment = {
            text: s for part in parts for text, s in part.from_environment().items()
        }
        try:
            return self._config(overrides, resolution, from_environment)
        except BadInput as error:
            if not from_environment:
                raise
            raise BadInput(redacted(str(error), from_environment)) from None

    def settings_of(self, overrides: Overrides) -> Overrides:
        """The settings that these give, with expressions as they were written. Nothing is built."""
        resolution = resolve_islands(overrides, self.catalogue)
        written = {key: Expression(source) for key, source in resolution.expressions.items()}
        return resolution.settings | written

    def reseed(self, config: RunConfig, seed: int) -> RunConfig:
        if config.interpolated_from is not None:
            return self.compose_leniently(config.interpolated_from | {"seed": seed})
        spec = dataclasses.replace(config.spec, seed=seed)
        return dataclasses.replace(config, spec=spec, settings=config.settings | {"seed": seed})

    def _config(
        self, overrides: Overrides, resolution: Resolution, from_environment: dict[str, str]
    ) -> RunConfig:
        base, special = resolution.base, resolution.special
        parts = (base, *special.values())
        for key in base.values.keys() - {"initial", "tracking.uri"}:
            if has_mask(base.values[key]):
                raise BadInput(f"{key} holds a secret, which is never stored. Give {key} again.")
        runtime, evaluation = _build(base, "runtime"), _build(base, "evaluation")
        if evaluation.reserves and isinstance(runtime, InProcess):
            raise BadInput("evaluation.cpus and evaluation.gpus are not used by runtime=local.")
        problem, inputs = self._problem(base, from_environment)
        spec = self._spec(problem, base, special, evaluation.kept_points(problem))
        notices = [notice for part in parts for notice in part.outline.notices]
        notices += [redacted(notice, problem.secrets) for notice in problem.notices]
        classes = tuple(kind for kind in own_classes(spec) if kind is not type(problem))
        if classes not in self._classes:
            self._classes[classes] = inputs_of_classes(classes)
        common, settings = island_settings(base), resolution.settings
        if "initial" in base.names:  # without the table's other columns, and once for all islands
            settings["initial"] = base.names["initial"]
            common["initial"] = f"{len(settings['initial']):,} points"
        search_inputs = self._classes[classes] | _hidden_numbers(base, _SEARCH)
        if any(has_no_file(own) for part in parts for own in part.outline.choices.values()):
            search_inputs |= inputs_of_objects(
                own for own in own_objects(spec) if own is not problem
            )
        return RunConfig(
            spec=spec,
            runtime=runtime,
            tracking=_build(base, "tracking"),
            evaluation=evaluation,
            checkpoint=_build(base, "checkpoint"),
            settings=settings,
            expressions=tuple(resolution.hidden),
            given=tuple(overrides),
            island_settings=tuple(
                island_settings(special[i]) if i in special else common
                for i in range(len(spec.islands))
            ),
            origin=self._origin,
            inputs=inputs | _hidden_numbers(base, ("problem",)),
            search_inputs=search_inputs,
            notices=tuple(dict.fromkeys(notices)),
            unused=resolution.unused,
            interpolated_from=overrides if any(part.interpolates for part in parts) else None,
        )

    def _problem(self, base: Resolved, from_environment: dict[str, str]) -> tuple[Problem, Inputs]:
        arguments = self._origin.arguments_now(base.arguments("problem"))
        parts = {"genome": _build(base, "genome")} if "genome" in base.outline.choices else {}
        option = base.outline.choices["problem"]
        identity = repr((option, id(instance_in(option)), exactly(arguments), parts))
        if identity not in self._problems:
            problem = _build(base, "problem", **arguments, **parts)
            if not isinstance(getattr(problem, "space", None), Space):
                raise BadInput(
                    f"{type(problem).__name__} needs a `space`, such as islands.Box([0], [1])."
                )
            secrets = from_environment | secrets_in(str(arguments.get("command", "")))
            # A short text, such as a count, would be replaced where it means something else.
            secrets = {text: shown for text, shown in secrets.items() if len(text) > 3}
            vars(problem)["secrets"] = secrets  # the user's class may be frozen
            self._problems[identity] = problem, inputs_of(problem)
        return self._problems[identity]

    def _spec(
        self, problem: Problem, base: Resolved, special: dict[int, Resolved], kept_points: int
    ) -> RunSpec:
        count = base.values["islands"]
        common = _island(base, problem) if len(special) < count else None
        islands = tuple(
            common if common and i not in special else _island(special[i], problem)
            for i in range(count)
        )
        genes = sum(island.population for island in islands) * problem.space.length
        if genes > MOST_GENES:
            raise BadInput(
                f"The islands would hold {genes:,} genes (islands x population x genome length); "
                f"the limit is {MOST_GENES:,}."
            )
        topology, migration, stop = (_build(base, s) for s in ("topology", "migration", "stop"))
        sources = topology.sources(count, 0, 0)  # refuses a graph that does not fit
        if not is_built_in(type(topology)) and sources != topology.sources(count, 0, 0):
            raise BadInput(
                f"{type(topology).__name__} gives other edges for the same seed. Draw random "
                "numbers only from its `rng`."
            )
        if migration.size > (smallest := min(island.population for island in islands)):
            raise BadInput(f"migration.size={migration.size} is more than population={smallest}.")
        if stop == Stop():
            raise BadInput(
                "Nothing would stop this run. Give stop.evaluations, stop.generations, "
                "stop.seconds, stop.target or stop.stagnation."
            )
        allocator = _allocator(islands, problem)
        spec = RunSpec(
            base.values["seed"], problem, islands, topology, migration, stop, allocator, kept_points
        )
        spec.archive.check_run(spec)
        return spec


def _hidden_numbers(resolved: Resolved, sections: tuple[str, ...]) -> Inputs:
    """The settings show only the expression, so they would not show that its value changed."""
    return {
        f"the value of {key}": hashlib.sha256(repr(value).encode()).hexdigest()[:32]
        for key in resolved.hidden
        if key.split(".")[0] in sections and isinstance(value := resolved.values[key], int | float)
    }


def _build(resolved: Resolved, section: str, **parts: Any) -> Any:
    component: Any = resolved.outline.components[section]
    if not issubclass(component, base := BASES.get(section, object)):
        raise BadInput(
            f"{section}={resolved.outline.choices[section]} names {component.__name__}, "
            f"which is not a subclass of {base.__module__}.{base.__name__}."
        )
    if (instance := instance_in(resolved.outline.choices.get(section, ""))) is not None:
        return with_settings(instance, resolved.arguments(section), list(parameters(component)))
    if inspect.isabstract(component):
        missing = " and ".join(sorted(component.__abstractmethods__))
        raise BadInput(f"{component.__name__} has no method {missing}.")
    return component(**resolved.arguments(section) | parts)


def _island(resolved: Resolved, problem: Problem) -> IslandSpec:
    choices, space = resolved.outline.choices, problem.space
    population, points = resolved.values["population"], resolved.values["initial"]
    operators = {group: _build(resolved, group) for group in OPERATOR_GROUPS if group in choices}
    algorithm = _build(resolved, "algorithm", **operators)
    names = (f"{group}={choices[group]}" for group in ("algorithm", "problem"))
    archive_for(problem).check_algorithm(algorithm, population, *names)
    parts = {"algorithm": algorithm} | operators
    for group, part in parts.items():
        if not isinstance(space, part.spaces):
            raise BadInput(
                f"{group}={choices[group]} works on {' or '.join(s.kind for s in part.spaces)}, "
                f"but the genomes of problem={choices['problem']} are {space.kind}."
            )
    for part in parts.values():  # only now, since an algorithm's check may call its operators
        part.check(space, population)
    try:
        initial = read_initial(points, problem)
    except BadInput as error:
        raise BadInput(f"initial: {error}") from None
    if initial.genomes is not None and (count := len(initial.genomes)) > population:
        raise BadInput(f"initial holds {count} points, more than population={population}.")
    if initial.known is not None or isinstance(points, Path):
        resolved.names["initial"] = public(initial.entries)
    return IslandSpec(algorithm, population, initial.genomes, initial.known)


def _allocator(islands: tuple[IslandSpec, ...], problem: Problem) -> BudgetAllocator | None:
    allocators = [own for island in islands if (own := island.algorithm.allocator(problem.space))]
    if len(set(map(type, allocators))) > 1:
        raise BadInput("algorithm=auto and algorithm=meta each steer the whole run: choose one.")
    if allocators and len(allocators) < allocators[0].least_islands:
        raise BadInput("Meta-evolution is a contest between islands, so it needs two or more.")
    return allocators[0] if allocators else None
