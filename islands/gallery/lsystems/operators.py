"""Operators that only ever move whole branches, so that brackets stay paired."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from islands.core.calls import Call
from islands.core.jit import helper, kernel
from islands.core.padded import filled, splice
from islands.core.streams import below, normal, uniform
from islands.core.types import Genomes, Indices, Probability, Stream
from islands.gallery.lsystems.layout import ANGLE, DEPTH, HEADING, LETTER, RULES, SUCCESSOR
from islands.gallery.lsystems.space import CLOSE, HALF_TURN, OPEN, Grammars
from islands.operators.crossover import first_parents
from islands.operators.operator import Hyperparameter, KernelCrossover, KernelMutation

CHANGE, INSERT, DELETE, COPY, MOVE, MIRROR, BRANCH, UNWRAP, TURTLE, CONTEXT = range(10)
PLUS, MINUS = ord("+"), ord("-")
Shape = tuple[int, int]
Symbols = tuple[Genomes, Genomes]
Limits = tuple[bool, int, int]


@dataclass(frozen=True)
class Stretch(KernelCrossover):
    """Replaces a segment of one successor with a segment of the second parent's."""

    spaces = (Grammars,)
    rate: Probability

    def call(self, space: Grammars) -> Call:
        return Call(_cross, (self.rate, space.shape))


@dataclass(frozen=True)
class Rewriting(KernelMutation):
    """Edits of a successor, a context, the angle or the depth: `changes` of them on average."""

    spaces = (Grammars,)
    changes: Annotated[float, Ge(1), Le(1000)]

    def hyperparameters(self, space: Grammars) -> dict[str, Hyperparameter]:
        return {"changes": Hyperparameter(self.changes, 1.0, 20.0)}

    def call(self, space: Grammars) -> Call:
        limits = space.has_branches, space.deepest, space.headings
        symbols = space.codes, space.letter_codes
        return Call(_mutate, (1 / self.changes, space.shape, symbols, limits))


@helper
def _random_segment(word: Genomes, count: int, items: int, stream: Stream) -> tuple[int, int]:
    """From a random place, up to so many symbols or whole branches, within one branch."""
    start = stop = below(stream, count)
    depth = 0
    while stop < count and (depth or (items and word[stop] != CLOSE)):
        depth += int(word[stop] == OPEN) - int(word[stop] == CLOSE)
        stop, items = stop + 1, items - (depth == 0)
    return start, stop


@kernel
def _cross(genomes: Genomes, rows: Indices, stream: Stream, rate: float, shape: Shape) -> Genomes:
    children = first_parents(genomes, rows, 2)
    for i in range(len(children)):
        if uniform(stream) < rate:
            first = RULES + below(stream, shape[0]) * shape[1]
            word = children[i, first + SUCCESSOR : first + shape[1]]
            other = genomes[rows[2 * i + 1], first + SUCCESSOR : first + shape[1]]
            start, stop = _random_segment(word, filled(word), below(stream, 6), stream)
            low, high = _random_segment(other, filled(other), 1 + below(stream, 6), stream)
            splice(word, filled(word), start, stop, other[low:high])
    return children


@kernel
def _edit(word: Genomes, kind: int, codes: Genomes, stream: Stream) -> None:
    count, piece = filled(word), np.empty(len(word) + 4, np.int16)
    start, stop = _random_segment(word, count, 1 + int(6 * uniform(stream) ** 2), stream)
    size = stop - start
    for k in range(len(piece)):
        piece[k] = word[start + k] if k < size else codes[below(stream, len(codes))]
    if kind == CHANGE and count and word[start] != OPEN and word[start] != CLOSE:
        word[start] = piece[size]
    elif kind == MIRROR:
        for k in range(start, stop):
            word[k] = PLUS + MINUS - word[k] if word[k] == PLUS or word[k] == MINUS else word[k]
    elif kind == UNWRAP:
        while start < count and word[start] != OPEN:
            start += 1
        depth, stop = 1, start + 1
        while stop < count and depth:
            depth, stop = depth + int(word[stop] == OPEN) - int(word[stop] == CLOSE), stop + 1
        if start < count:
            splice(word, count, start, stop, word[start + 1 : stop - 1].copy())
    else:
        low, high = 0, size
        if kind == BRANCH:  # around the segment, or a new one
            is_new = uniform(stream) < 0.5
            high = 4 if is_new else size + 2
            for k in range(1, high - 1):
                piece[k] = piece[-k] if is_new else word[start + k - 1]
            piece[0], piece[high - 1], stop = OPEN, CLOSE, start if is_new else stop
        elif kind == DELETE:
            high = 0
        else:
            if kind == MOVE:
                splice(word, count, start, stop, piece[:0])
                count -= size
            elif kind != COPY:
                low, high = size, size + 1 + below(stream, 2)
            start = stop = below(stream, count + 1)
        splice(word, count, start, stop, piece[low:high])


@helper
def _tidy(word: Genomes) -> None:
    """Drop what draws nothing: turns that cancel or end a branch, and empty branches."""
    count, kept = filled(word), 0
    for k in range(count):
        symbol, word[k] = word[k], 0
        while symbol == CLOSE and (word[kept - 1] == PLUS or word[kept - 1] == MINUS):
            kept -= 1
            word[kept] = 0
        inverse = OPEN if symbol == CLOSE else PLUS if symbol == MINUS else MINUS * (symbol == PLUS)
        if kept and word[kept - 1] == inverse:
            kept -= 1
            word[kept] = 0
        else:
            word[kept], kept = symbol, kept + 1


@kernel
def _mutate(
    genomes: Genomes, stream: Stream, stop: float, shape: Shape, symbols: Symbols, limits: Limits
) -> None:
    (codes, letters), (has_branches, deepest, headings) = symbols, limits
    contexts = shape[0] - len(letters)
    can_mirror = PLUS in codes and MINUS in codes
    for i in range(len(genomes)):
        genome, goes_on = genomes[i], True
        while goes_on:
            kind, number, draw = below(stream, 10), below(stream, shape[0]), uniform(stream)
            rule = genome[RULES + number * shape[1] :][: shape[1]]
            if kind == CONTEXT and number < contexts:
                part = below(stream, SUCCESSOR)
                rule[part] = letters[below(stream, len(letters))] * (part == LETTER or draw < 0.7)
            elif kind < TURTLE:
                is_barred = kind == BRANCH and not has_branches
                is_barred |= kind == MIRROR and not can_mirror
                _edit(rule[SUCCESSOR:], INSERT if is_barred else kind, codes, stream)
                _tidy(rule[SUCCESSOR:])
            elif draw < 0.3:  # drawn afresh, since all depths beyond the cap give the same word
                genome[DEPTH] = 1 + below(stream, min(genome[DEPTH] + 1, deepest))
            elif draw < 0.4:
                genome[HEADING] = below(stream, headings)
            elif draw < 0.55:  # a whole fraction of a turn
                genome[ANGLE] = round(2 * HALF_TURN / (3 + int(22 * uniform(stream) ** 2)))
            else:
                moved = genome[ANGLE] + round(normal(stream) * 100.0 ** uniform(stream))
                genome[ANGLE] = min(max(moved, 0), HALF_TURN)
            goes_on = uniform(stream) >= stop
