"""An island's own record: its best so far, a row per generation, and its failures."""

import math
import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.algorithms.algorithm import Population
from islands.archipelago.messages import Score
from islands.core.jit import kernel, summing_kernel
from islands.core.ordering import VALUE, VIOLATION, Failure, beats, copy_row
from islands.core.types import Floats, Genomes, Indices, Plain, Scores
from islands.problems.problem import Notes
from islands.spaces.space import Space

# The columns of a generation's row.
GENERATION, EVALUATIONS, BATCH, BEST_VIOLATION, BEST_VALUE, GENERATION_BEST, DIVERSITY = range(7)
# The columns of a gain: an evaluation that beat the island's best.
GAIN_ROW, GAIN_PLACE, GAIN_VIOLATION, GAIN_VALUE = range(4)
FAILURES_KEPT = 100
"""Failures of each kind whose details an island keeps. All are counted."""


@dataclass
class Logbook:
    best_genome: Genomes
    best_score: Scores = field(default_factory=lambda: np.array([[math.inf, -math.inf]]))
    """Starts above every failure and below every success."""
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

    @property
    def best(self) -> Score:
        violation, value = self.best_score[0].tolist()
        return violation, value

    def record(
        self,
        generation: int,
        evaluations: int,
        genomes: Genomes,
        scores: Scores,
        population: Population,
    ) -> int:
        """Write a generation's row, and return how many of its evaluations failed."""
        if self.row_count == len(self.rows):
            self.rows = np.resize(self.rows, (2 * self.row_count + 16, 7))
        if self.gain_count + len(scores) > len(self.gains):
            self.gains = np.resize(self.gains, (2 * (self.gain_count + len(scores)), 4))
        gain_count, failed = _record(
            self.rows,
            self.row_count,
            self.gains,
            self.gain_count,
            self.best_genome,
            self.best_score,
            generation,
            evaluations,
            genomes,
            scores,
            population.genomes,
            population.scores,
        )
        self.row_count += 1
        if gain_count > self.gain_count:
            self.gain_count, self.best_generation = gain_count, generation
        return failed

    def record_failures(
        self, first_index: int, genomes: Genomes, scores: Scores, notes: Notes, space: Space
    ) -> None:
        for row in np.flatnonzero(scores[:, VIOLATION] == math.inf).tolist():
            kind = Failure(int(scores[row, VALUE]))
            self.failure_counts[kind] += 1
            if self.failure_counts[kind] <= FAILURES_KEPT:
                self.failures.append(
                    {
                        "evaluation": first_index + row,
                        "kind": kind.name.lower(),
                        "point": space.decode(genomes[row]),
                        "message": notes.get(row, "The value was NaN or infinite."),
                    }
                )

    def keep_best_note(self, generation: int, notes: Notes) -> None:
        if self.gain_count and self.best_generation == generation:
            note = notes.get(int(self.gains[self.gain_count - 1, GAIN_PLACE]))
            self.best_note = None if note is None else (*self.best, note)

    def welcome(self, generation: int, genomes: Genomes, scores: Scores) -> None:
        """Let admitted migrants become the island's best."""
        if _take_best(self.best_genome, self.best_score, genomes, scores):
            self.best_generation = generation

    def turn_page(self) -> tuple[Floats, Floats]:
        """The rows and gains since the last call."""
        rows, gains = self.rows[: self.row_count].copy(), self.gains[: self.gain_count].copy()
        self.checksum = zlib.crc32(rows.data, self.checksum) if len(rows) else self.checksum
        self.row_count = self.gain_count = 0
        return rows, gains

    def state(self) -> dict[str, Any]:
        used = {"rows": self.rows[: self.row_count], "gains": self.gains[: self.gain_count]}
        return vars(self) | used


@summing_kernel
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
def _take_best(best_genome: Genomes, best_score: Scores, genomes: Genomes, scores: Scores) -> bool:
    improved = False
    for i in range(len(scores)):
        if beats(scores, i, best_score, 0):
            copy_row(best_genome, 0, genomes, i)
            copy_row(best_score, 0, scores, i)
            improved = True
    return improved


@kernel
def _record(
    rows: Floats,
    row: int,
    gains: Floats,
    gain: int,
    best_genome: Genomes,
    best_score: Scores,
    generation: int,
    evaluations: int,
    genomes: Genomes,
    scores: Scores,
    members: Genomes,
    member_scores: Scores,
) -> tuple[int, int]:
    failed = 0
    for i in range(len(scores)):
        failed += scores[i, VIOLATION] == math.inf
        if beats(scores, i, best_score, 0):
            copy_row(best_genome, 0, genomes, i)
            copy_row(best_score, 0, scores, i)
            gains[gain, GAIN_ROW], gains[gain, GAIN_PLACE] = row, i
            gains[gain, GAIN_VIOLATION] = scores[i, VIOLATION]
            gains[gain, GAIN_VALUE] = scores[i, VALUE]
            gain += 1
    leader = 0
    for i in range(1, len(member_scores)):
        if beats(member_scores, i, member_scores, leader):
            leader = i
    rows[row, GENERATION], rows[row, EVALUATIONS] = generation, evaluations
    rows[row, BATCH] = len(scores)
    rows[row, BEST_VIOLATION] = best_score[0, VIOLATION]
    found, alive = best_score[0, VIOLATION] < math.inf, member_scores[leader, VIOLATION] < math.inf
    rows[row, BEST_VALUE] = best_score[0, VALUE] if found else math.nan
    rows[row, GENERATION_BEST] = member_scores[leader, VALUE] if alive else math.nan
    rows[row, DIVERSITY] = _diversity(members)
    return gain, failed
