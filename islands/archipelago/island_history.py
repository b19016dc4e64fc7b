"""An island's own record: its best so far, a row per generation, and its failures."""

import math
import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.archives import report
from islands.archives.archive import NOTHING
from islands.core.evaluations import Evaluations
from islands.core.jit import kernel
from islands.core.ordering import VALUE, VIOLATION, Failure, beats, copy_row, keep_best
from islands.core.population import Population
from islands.core.types import Floats, Genomes, Indices, Plain, Score, Scores
from islands.spaces.space import Space

FAILURES_KEPT = 100
"""Failures of each kind whose details an island keeps. All are counted."""


@dataclass
class IslandHistory:
    best_genome: Genomes
    best_score: Scores = field(default_factory=lambda: np.array([NOTHING]))
    best_generation: int = 0
    failure_counts: Indices = field(default_factory=lambda: np.zeros(len(Failure), np.int64))
    failures: list[Plain] = field(default_factory=list)
    best_note: tuple[float, float, str] | None = None
    """The score and the note of the best evaluation made here, if it had a note."""
    checksum: int = 0
    rows: Floats = field(default_factory=lambda: np.zeros((16, 7)))
    gains: Floats = field(default_factory=lambda: np.zeros((16, 4)))
    row_count: int = 0
    gain_count: int = 0
    filled: int = 0
    """The evaluations of the generation that has no row yet."""
    batches: list[tuple[int, Evaluations]] = field(default_factory=list)
    """The evaluations to keep from this epoch, each batch after the number of those before it."""

    @property
    def best(self) -> Score:
        violation, value = self.best_score[0].tolist()
        return violation, value

    def make_room(self, rows: int, gains: int) -> None:
        if self.row_count + rows > len(self.rows):
            self.rows = np.resize(self.rows, (2 * (self.row_count + rows), 7))
        if self.gain_count + gains > len(self.gains):
            self.gains = np.resize(self.gains, (2 * (self.gain_count + gains), 4))

    def record(
        self,
        generation: int,
        evaluations: int,
        batch: int,
        new: Evaluations,
        population: Population,
        kept_points: int,
    ) -> tuple[int, int]:
        """Log what follows `generation` and `evaluations`, with a row after each `batch`.

        Returns the last complete generation, and how many of the evaluations failed.
        """
        filled, count = self.filled, len(new.scores)
        self.make_room(count // batch + 1, count)
        self.gain_count, best, failed = record_batch(
            self.rows,
            self.row_count,
            self.gains,
            self.gain_count,
            self.best_genome,
            self.best_score,
            generation,
            evaluations,
            filled,
            batch,
            new.genomes,
            new.scores,
            population.genomes,
            population.scores,
        )
        completed, self.filled = divmod(filled + count, batch)
        self.row_count += completed
        if evaluations < kept_points or (kept_points and best >= 0):
            self.batches.append((evaluations, new))
        if best >= 0:
            self.best_generation = generation + 1 + (filled + best) // batch
            if notes := new.notes:
                self.best_note = (*self.best, notes[best]) if best in notes else None
        return generation + completed, failed

    def end_row(self, generation: int, evaluations: int, population: Population) -> bool:
        """Write the row of a generation that the run's end has cut short, if there is one."""
        if not self.filled:
            return False
        self.make_room(1, 0)
        row = self.rows[self.row_count]
        row[[report.GENERATION, report.EVALUATIONS, report.BATCH]] = (
            generation,
            evaluations,
            self.filled,
        )
        _describe(row, self.best_score, population.genomes, population.scores)
        self.row_count, self.filled = self.row_count + 1, 0
        return True

    def record_failures(self, first_index: int, new: Evaluations, space: Space) -> None:
        for row in np.flatnonzero(new.failed).tolist():
            kind = Failure(int(new.scores[row, VALUE]))
            self.failure_counts[kind] += 1
            if self.failure_counts[kind] <= FAILURES_KEPT:
                self.failures.append(
                    {
                        "evaluation": first_index + row,
                        "kind": kind.name.lower(),
                        "point": space.decode(new.genomes[row]),
                        "message": new.notes.get(row, "The value was NaN or infinite."),
                    }
                )

    def note_best(self, generation: int, genomes: Genomes, scores: Scores) -> None:
        """Let genomes that were evaluated elsewhere become the island's best."""
        if keep_best(self.best_genome, self.best_score, genomes, scores):
            self.best_generation = generation

    def note_known(self, known: Population) -> None:
        """The best of the points that the user gave counts as found before any evaluation."""
        if keep_best(self.best_genome, self.best_score, known.genomes, known.scores):
            self.gains[0], self.gain_count = (0, -1, *self.best), 1

    def take_rows(self) -> tuple[Floats, Floats]:
        """The rows and gains since the last call."""
        rows, gains = self.rows[: self.row_count].copy(), self.gains[: self.gain_count].copy()
        self.checksum = zlib.crc32(rows.data, self.checksum) if len(rows) else self.checksum
        self.row_count = self.gain_count = 0
        return rows, gains

    def take_points(self) -> tuple[list[int], list[int], Plain] | None:
        """The kept evaluations since the last call."""
        batches, self.batches = self.batches, []
        if not batches:
            return None
        firsts, parts = zip(*batches, strict=True)
        sizes = [len(own.scores) for own in parts]
        return list(firsts), sizes, Evaluations.joined(parts).save() | {"notes": {}}

    @classmethod
    def restore(cls, saved: Plain) -> "IslandHistory":
        batches = [(first, Evaluations(**own)) for first, own in saved.pop("batches", [])]
        return cls(**saved, batches=batches)

    def save(self) -> dict[str, Any]:
        used = {"rows": self.rows[: self.row_count], "gains": self.gains[: self.gain_count]}
        batches: Any = [(first, own.save() | {"notes": {}}) for first, own in self.batches]
        return vars(self) | used | {"batches": batches}


@kernel
def _diversity(genomes: Genomes) -> float:
    """The root mean square, over the genes, of their standard deviation in the population."""
    count, length = genomes.shape
    sums, squares = np.zeros(length), np.zeros(length)
    for i in range(1, count):
        for j in range(length):
            # Measured from the first row, so that a converged population loses no digits.
            offset = np.float64(genomes[i, j]) - np.float64(genomes[0, j])
            sums[j] += offset
            squares[j] += offset * offset
    variance = 0.0
    for j in range(length):
        variance += squares[j] / count - (sums[j] / count) ** 2
    return math.sqrt(max(variance, 0.0) / length)


@kernel
def _describe(row: Floats, best_score: Scores, members: Genomes, member_scores: Scores) -> None:
    leader = 0
    for i in range(1, len(member_scores)):
        if beats(member_scores, i, member_scores, leader):
            leader = i
    row[report.BEST_VIOLATION] = best_score[0, VIOLATION]
    found, alive = best_score[0, VIOLATION] < math.inf, member_scores[leader, VIOLATION] < math.inf
    row[report.BEST_VALUE] = best_score[0, VALUE] if found else math.nan
    row[report.GENERATION_BEST] = member_scores[leader, VALUE] if alive else math.nan
    row[report.DIVERSITY] = _diversity(members)


@kernel
def record_batch(
    rows: Floats,
    row: int,
    gains: Floats,
    gain: int,
    best_genome: Genomes,
    best_score: Scores,
    generation: int,
    evaluations: int,
    filled: int,
    batch: int,
    genomes: Genomes,
    scores: Scores,
    members: Genomes,
    member_scores: Scores,
) -> tuple[int, int, int]:
    failed, best = 0, -1
    for i in range(len(scores)):
        failed += scores[i, VIOLATION] == math.inf
        if beats(scores, i, best_score, 0):
            copy_row(best_genome, 0, genomes, i)
            copy_row(best_score, 0, scores, i)
            gains[gain, report.GAIN_ROW], gains[gain, report.GAIN_PLACE] = row, filled
            gains[gain, report.GAIN_VIOLATION] = scores[i, VIOLATION]
            gains[gain, report.GAIN_VALUE] = scores[i, VALUE]
            gain, best = gain + 1, i
        filled += 1
        if filled == batch:
            generation += 1
            rows[row, report.GENERATION], rows[row, report.EVALUATIONS] = (
                generation,
                evaluations + i + 1,
            )
            rows[row, report.BATCH] = batch
            _describe(rows[row], best_score, members, member_scores)
            row, filled = row + 1, 0
    return gain, best, failed
