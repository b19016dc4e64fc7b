import copy
import functools
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from islands.core.calls import Call, is_unchanged
from islands.core.evaluations import Evaluations
from islands.core.fronts import OBJECTIVES, to_front_scores
from islands.core.ordering import Failure, to_scores
from islands.core.streams import spawn
from islands.core.types import Floats, Genomes, Plain, Scores, Stream
from islands.errors import BadInput
from islands.problems.outcome import Layouts, Outcome, add_limits, extras_of_batch
from islands.secrets import redacted, with_texts_redacted
from islands.spaces.space import Space

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NewFigure = Callable[[str], "Figure"]
"""Gives an empty figure, which is stored with the run under the given name.

Those named NAME#1, NAME#2 and so on are the frames of one animation.
"""
LONGEST_NOTE = 16_000
MOST_OBJECTIVES = 20
TOLERANCE = 1e-4
_OCCASION_STREAMS = 3
_PACKAGE = str(Path(__file__).parents[1] / "_")[:-1]


class Milestone(NamedTuple):
    """The run's best genome at some generation."""

    generation: int
    genome: Genomes
    value: float


class Occasion(NamedTuple):
    """Where and when genomes are evaluated."""

    seed: int = 0
    island: int = 0
    generation: int = 0
    company: Genomes | None = None
    """The island's whole generation, for a problem that keeps generations together."""
    first: int = 0
    """The row of `company` at which the genomes start."""

    def stream(self) -> Stream:
        return spawn(self.seed, _OCCASION_STREAMS, self.island, self.generation)


class Problem(ABC):
    """A problem as a class. A subclass sets `space`, and writes `evaluate` for a whole batch."""

    space: Space
    maximize: bool | list[bool] = False
    """For all objectives, or for each."""
    objectives: int = 1
    reference: Sequence[float] | None = None
    """The point from which hypervolume is measured. By default the first populations set it."""
    tolerance: float = TOLERANCE
    """How far from 0 an equality may be."""
    has_constraints: bool = False
    """Whether it is known to have some before it is evaluated."""
    changes: bool = False
    """Whether values depend on `occasion`. Then survivors and migrants are evaluated again."""
    occasion = Occasion()
    is_user_code: bool = True
    """Whether evaluating runs the user's own code, which may be slow, hang or crash."""
    batch: int | None = None
    """How many rows may be evaluated apart from the rest. None keeps a generation together."""
    needs_isolation: bool = False
    """Whether every evaluation must be in a process that can be killed with its children."""
    files: Sequence[Path] = ()
    """The user's files that it depends on. A resume checks them, and a cluster gets them."""
    notices: Sequence[str] = ()
    """What to tell the user before the run."""
    is_by_hand: bool = False
    """Whether it cannot be called, since its values are told to an `Optimizer`."""
    is_noisy: bool = False
    """Whether the user has said that one point may give different values."""
    secrets: Mapping[str, str] = MappingProxyType({})
    """Texts to keep out of the notes, each with what to write in its place."""

    @abstractmethod
    def evaluate(self, genomes: Genomes) -> Floats | Outcome:
        """A value for each row of `genomes`, or a row of objectives, or an `Outcome` of arrays."""

    @classmethod
    def suggestions(cls, given: Callable[[str], Any]) -> Plain:
        """What to suggest beyond the YAML file, from the values given to the problem's keys."""
        return {}

    def set_objectives(
        self, count: int, maximize: bool | list[bool], reference: list[float] | None = None
    ) -> None:
        directions = maximize if isinstance(maximize, list) else [maximize] * count
        if reference is not None and count == 1:
            raise BadInput("problem.reference is used only with several problem.objectives.")
        for key, values in (("maximize", directions), ("reference", reference)):
            if values is not None and len(values) != count:
                raise BadInput(f"problem.{key} needs a value for each of {count} objectives.")
        self.objectives, self.reference = count, reference
        self.maximize = maximize if count > 1 else directions[0]

    def on(self, occasion: Occasion | None) -> Self:
        if occasion is None:
            return self
        problem = copy.copy(self)
        problem.occasion = occasion
        return problem

    def metrics(self, genomes: Genomes, scores: Scores) -> dict[str, float]:
        """Measures of an island's population, which are recorded after every epoch."""
        return {}

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:  # noqa: B027
        """Draw a run's solution, which is the last milestone. By default there is no picture."""

    def prepare(self) -> None:  # noqa: B027
        """Do in advance what would slow the first evaluation."""

    def cache_keys(self, genomes: Genomes) -> list[bytes] | None:
        """Rows with equal keys are evaluated once. By default none are."""
        return None

    def compiled(self) -> Call | None:
        """A kernel that does all that `evaluate` does, if there is one."""
        return None

    def own_functions(self) -> Sequence[Any]:
        """The user's functions that it calls. A resume checks that they are unchanged."""
        return ()

    def hide_secrets(self, batch: Evaluations) -> None:
        for row, note in batch.notes.items():
            batch.notes[row] = redacted(note, self.secrets)
        for values in batch.extras.values():
            if not set(map(type, values)) <= {float, int, bool}:
                values[:] = with_texts_redacted(values, self.secrets)

    @property
    def sign(self) -> float:
        """With one objective: -1 if it is maximised, and otherwise 1."""
        return -1.0 if self.maximize else 1.0

    @functools.cached_property
    def signs(self) -> Floats:
        """The same for each objective."""
        return np.where(self.maximize, -1.0, np.ones(self.objectives))

    @property
    def score_columns(self) -> int:
        return OBJECTIVES + (self.objectives if self.objectives > 1 else 0)

    @functools.cached_property
    def layouts(self) -> Layouts:
        return Layouts()

    def value_shape(self, count: int) -> tuple[int, ...]:
        return (count, self.objectives) if self.objectives > 1 else (count,)

    def scores_of(self, values: Floats) -> Scores:
        if self.objectives > 1:
            return to_front_scores(values, self.signs)
        return to_scores(values, self.sign)

    def score(self, genomes: Genomes) -> Evaluations:
        """Evaluate a batch, and raise what the objective raises."""
        if not self.is_user_code:
            return Evaluations(
                genomes, self.scores_of(self._values_of(self.evaluate(genomes), genomes))
            )

        def outcome_of(some: Genomes) -> Outcome:
            returned = self.evaluate(some.copy())  # what it does to them must not reach the search
            return returned if isinstance(returned, Outcome) else Outcome(returned)

        def field_for_one(name: str) -> Callable[[], Any]:
            return lambda: getattr(outcome_of(genomes[:1]), name)

        outcome, count = outcome_of(genomes), len(genomes)
        values = outcome.value
        if self.objectives > 1:
            values = self.layouts.rows("value", values, count, field_for_one("value"))
        batch = Evaluations(genomes, self.scores_of(self._values_of(values, genomes)))
        for name, tolerance in (("constraints", None), ("equalities", self.tolerance)):
            returned = getattr(outcome, name)
            if not (isinstance(returned, tuple) and not returned):
                limits = self.layouts.limits(name, returned, count, field_for_one(name))
                add_limits(batch, limits, tolerance)
        if outcome.extras is not None:
            batch.extras = extras_of_batch(outcome, count)
        return batch

    def _values_of(self, returned: Any, genomes: Genomes) -> Floats:
        values = np.ascontiguousarray(returned, dtype=np.float64)
        if values.shape != self.value_shape(len(genomes)):
            wanted = "one number" if self.objectives == 1 else f"{self.objectives} numbers"
            raise ValueError(
                f"The objective must give {wanted} for each point: for {len(genomes)} "
                f"it gave the shape {values.shape}."
            )
        return values

    def assess(self, genomes: Genomes) -> Evaluations:
        """Score a batch. An exception costs only the rows that raise it on their own."""
        try:
            batch = self.score(genomes)
            if self.layouts.repeats:
                batch.repeats, self.layouts.repeats = self.layouts.repeats, 0
            return batch
        except (Exception, SystemExit) as error:
            if len(genomes) == 1:
                note = users_traceback(error)
                return Evaluations.failure(genomes, Failure.EXCEPTION, self.score_columns, note)
        batch = Evaluations.joined([self.assess(genome[None]) for genome in genomes])
        batch.repeats += len(genomes)
        return batch


class CompiledProblem(Problem):
    """Its evaluation is a kernel, with no side effects."""

    is_user_code = False
    batch: int | None = 1

    def prepare(self) -> None:
        self.score(self.space.sample(1, spawn(0)))


class KernelProblem(CompiledProblem):
    """Its evaluation is one quick kernel, which a compiled loop can call."""

    @property
    @abstractmethod
    def call(self) -> Call: ...

    def evaluate(self, genomes: Genomes) -> Floats:
        values: Floats = self.call(genomes)
        return values

    def compiled(self) -> Call | None:
        is_plain = self.objectives == 1 and not self.changes
        unchanged = is_unchanged(self, KernelProblem, "evaluate", "score", "assess")
        return self.call if is_plain and unchanged else None


def timed_evaluations(problem: Problem, genomes: Genomes, occasion: Occasion | None) -> Evaluations:
    """How every runtime evaluates. Each row gets an equal share of the time."""
    started = time.perf_counter()
    batch = problem.on(occasion).assess(genomes)
    batch.seconds = np.empty(len(genomes))
    batch.seconds.fill((time.perf_counter() - started) / len(genomes))
    return batch


def spread(milestones: Sequence[Milestone], most: int) -> list[Milestone]:
    """So many of them, from the first to the last."""
    picks = np.unique(np.linspace(0, len(milestones) - 1, most).round().astype(int))
    return [milestones[pick] for pick in picks]


def users_traceback(error: BaseException) -> str:
    """The traceback, less this package's frames above the user's."""
    frames = error.__traceback__
    while frames is not None and frames.tb_frame.f_code.co_filename.startswith(_PACKAGE):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))[-LONGEST_NOTE:]


def users_part(fault_report: str) -> str:
    """A crash's stack, which is innermost first, up to this package's frames."""
    return fault_report.partition(f'  File "{_PACKAGE}')[0]
