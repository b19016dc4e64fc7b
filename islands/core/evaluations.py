import math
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
        counts = [len(part.scores) for part in parts]
        whole = cls(
            np.concatenate([part.genomes for part in parts]),
            np.concatenate([part.scores for part in parts]),
            extras=joined_columns([part.extras for part in parts], counts),
        )
        start = 0
        for part, count in zip(parts, counts, strict=True):
            if part.notes:
                whole.notes.update({start + row: note for row, note in part.notes.items()})
            start, whole.repeats = start + count, whole.repeats + part.repeats
        for name in _ARRAYS:
            setattr(whole, name, joined_column([getattr(part, name) for part in parts], counts))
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
        return {name: getattr(self, name) for name in self.__dataclass_fields__}
