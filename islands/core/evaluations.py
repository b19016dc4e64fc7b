import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from islands.core.ordering import Failure
from islands.core.population import Population
from islands.core.types import Floats, Genomes, Indices, Plain


@dataclass(slots=True, eq=False)
class Evaluations(Population):
    """A batch of genomes, with all that evaluating them gave."""

    notes: dict[int, str] = field(default_factory=dict)
    """By row: a traceback, or a program's output."""
    seconds: Floats | None = None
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
        whole = cls(
            np.concatenate([part.genomes for part in parts]),
            np.concatenate([part.scores for part in parts]),
            repeats=sum(part.repeats for part in parts),
        )
        start = 0
        for part in parts:
            whole.notes.update({start + row: note for row, note in part.notes.items()})
            start += len(part)
        if any(part.seconds is not None for part in parts):
            times = [np.zeros(len(p)) if p.seconds is None else p.seconds for p in parts]
            whole.seconds = np.concatenate(times)
        return whole

    def take(self, rows: Indices | Sequence[int]) -> "Evaluations":
        """A copy of some rows. It counts no repeats."""
        rows = np.asarray(rows, np.int64)
        part = Evaluations(self.genomes[rows], self.scores[rows])
        if self.notes:
            places = enumerate(rows.tolist())
            part.notes = {place: self.notes[row] for place, row in places if row in self.notes}
        if self.seconds is not None:
            part.seconds = self.seconds[rows]
        return part

    def save(self) -> Plain:
        """Its fields, as a checkpoint can hold them. `Evaluations(**saved)` is the reverse."""
        return {own.name: getattr(self, own.name) for own in dataclasses.fields(self)}
