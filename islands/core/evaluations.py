import itertools
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.core.columns import joined_column, joined_columns
from islands.core.ordering import VALUE, Failure
from islands.core.population import Population
from islands.core.types import Floats, Genomes, Indices, Plain

STATUSES = ("ok", *(kind.name.lower() for kind in Failure))
_ARRAYS = ("seconds", "constraints", "equalities")
_NAMES = ("genomes", "scores", "notes", *_ARRAYS, "extras", "repeats")
_FIELDS = operator.attrgetter(*_NAMES)


@dataclass(slots=True, eq=False)
class Evaluations(Population):
    """A batch of genomes, with all that evaluating them gave. Each field has a row per genome."""

    notes: dict[int, str] = field(default_factory=dict)
    """By row: a traceback, or a program's output."""
    seconds: Floats | None = None
    constraints: Floats | None = None
    """A column for each constraint, which is met where it is <= 0. NaN where it is not known."""
    equalities: Floats | None = None
    extras: dict[str, list[Any]] = field(default_factory=dict)
    repeats: int = 0
    """How many rows were evaluated a second time, as after a failure."""

    @classmethod
    def failure(cls, genomes: Genomes, kind: Failure, columns: int, note: str) -> "Evaluations":
        """One row that failed. `columns` is the width of the problem's scores."""
        return cls(genomes, np.array([[math.inf, kind] + [0] * (columns - 2)]), {0: note})

    @classmethod
    def joined(cls, parts: Sequence["Evaluations"]) -> "Evaluations":
        if len(parts) == 1:
            return parts[0]
        genomes, scores, notes, *arrays, extras, repeats = zip(*map(_FIELDS, parts), strict=True)
        whole = cls(np.concatenate(genomes), np.concatenate(scores), repeats=sum(repeats))
        counts = list(map(len, scores))
        for name, column in zip(_ARRAYS, arrays, strict=True):
            setattr(whole, name, joined_column(column, counts))
        if any(extras):
            whole.extras = joined_columns(extras, counts)
        if any(notes):
            for own, start in zip(notes, itertools.accumulate(counts, initial=0), strict=False):
                whole.notes.update({start + row: note for row, note in own.items()})
        return whole

    @property
    def status(self) -> Indices:
        """For each row, the place in `STATUSES` of how its evaluation ended."""
        return np.where(self.failed, self.scores[:, VALUE] + 1, 0).astype(np.int64)

    def fail(self, rows: Any, kind: Failure) -> None:
        self.scores[rows] = [math.inf, kind] + [0] * (self.scores.shape[1] - 2)

    def take(self, rows: Indices | Sequence[int]) -> "Evaluations":
        """A copy of some rows. It counts no repeats."""
        rows = np.asarray(rows, np.int64)
        part = Evaluations(self.genomes.take(rows, 0), self.scores.take(rows, 0))
        if self.notes or self.extras:
            listed = rows.tolist()
            part.notes = {
                new: self.notes[row] for new, row in enumerate(listed) if row in self.notes
            }
            part.extras = {name: [own[row] for row in listed] for name, own in self.extras.items()}
        for name in _ARRAYS:
            if (column := getattr(self, name)) is not None:
                setattr(part, name, column.take(rows, 0))
        return part

    def save(self) -> Plain:
        """Its fields, as a checkpoint can hold them. `Evaluations(**saved)` is the reverse."""
        return dict(zip(_NAMES, _FIELDS(self), strict=True))
