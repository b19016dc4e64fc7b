"""From a grammar to a word, and from a word to stems, leaves and blossoms in space."""

import math
from typing import NamedTuple

import numpy as np

from islands.core.jit import helper, kernel
from islands.core.ordering import copy_row
from islands.core.padded import filled
from islands.core.types import Floats, Genomes
from islands.gallery.lsystems import layout
from islands.gallery.lsystems.space import CLOSE, OPEN

STEM, LEAF, BLOSSOM = map(ord, "FLB")
_SKIP, _ABOUT, _FIRST_LETTER, _LAST_LETTER = map(ord, "f|AZ")
_TURN, _TURN_BACK, _PITCH, _PITCH_BACK, _ROLL, _ROLL_BACK = map(ord, "+-&^\\/")
# The columns of a part. OTHER is a stem's start, or the direction that a leaf or blossom faces.
KIND, CARRIER, AT, OTHER, COLUMNS = 0, 1, 2, 5, 8
# The turtle's state: where it is, its heading, its left, its up, and its latest stem.
_AHEAD, _SIDE, _UP, _LATEST = 3, 6, 9, 12


class System(NamedTuple):
    axiom: Genomes
    shape: tuple[int, int]
    cap: int
    """Rewriting stops before a word would have more symbols than this."""


@kernel
def _neighbours(word: Genomes, step: int) -> Genomes:
    """Each symbol's nearest letter towards the root, or towards the tip of its own branch."""
    found, stack, top, letter = np.empty_like(word), np.empty_like(word), 0, 0
    for k in range(len(word)):
        place = k if step > 0 else len(word) - 1 - k
        symbol, found[place] = word[place], letter
        if symbol == (OPEN if step > 0 else CLOSE):
            stack[top], top, letter = letter, top + 1, letter * (step > 0)
        elif symbol in (OPEN, CLOSE):
            top, letter = top - 1, stack[top - 1]
        elif _FIRST_LETTER <= symbol <= _LAST_LETTER:
            letter = symbol
    return found


@kernel
def expand(genome: Genomes, system: System) -> Genomes:
    rules, word = genome[layout.RULES :].reshape(system.shape), system.axiom
    lengths, has_contexts = np.ones(len(rules) + 1, np.int64), False
    for number in range(len(rules)):
        lengths[number] = filled(rules[number, layout.SUCCESSOR :])
        has_contexts |= rules[number, layout.LEFT] + rules[number, layout.RIGHT] > 0
    for _ in range(genome[layout.DEPTH]):
        lefts = rights = word
        if has_contexts:
            lefts, rights = _neighbours(word, len(rules)), _neighbours(word, -len(rules))
        chosen, total = np.empty(len(word), np.int64), 0
        for place in range(len(word)):
            chosen[place] = len(rules)
            for n in range(len(rules) - 1, -1, -1):
                fits = rules[n, layout.LETTER] == word[place]
                fits &= (rules[n, layout.LEFT] == 0) | (rules[n, layout.LEFT] == lefts[place])
                fits &= (rules[n, layout.RIGHT] == 0) | (rules[n, layout.RIGHT] == rights[place])
                chosen[place] = n if fits else chosen[place]
            total += lengths[chosen[place]]
        if total > system.cap:
            break
        longer, total = np.empty(total, np.int16), 0
        for place in range(len(word)):
            n, first = chosen[place], layout.SUCCESSOR
            for k in range(lengths[n]):
                longer[total + k] = rules[n, first + k] if n < len(rules) else word[place]
            total += lengths[n]
        word = longer
    return word


@helper
def _rotate(state: Floats, a: int, b: int, cosine: float, sine: float) -> None:
    for k in range(3):
        x, y = state[a + k], state[b + k]
        state[a + k], state[b + k] = cosine * x + sine * y, cosine * y - sine * x


@kernel
def grow(genome: Genomes, system: System) -> Floats:
    """A row for each stem, leaf and blossom. The turtle starts along z, and + turns it to -x."""
    word, angle = expand(genome, system), math.radians(genome[layout.ANGLE] / 10)
    parts, count = np.empty((len(word), COLUMNS)), 0
    states, top = np.empty((len(word) // 2 + 1, _LATEST + 1)), 0
    state, cosine, sine = states[0], math.cos(angle), math.sin(angle)
    state[:] = 0.0
    state[_AHEAD + 2], state[_SIDE], state[_UP + 1], state[_LATEST] = 1, -1, 1, -1
    for _ in range(genome[layout.HEADING]):
        _rotate(state, _AHEAD, _SIDE, 0.0, 1.0)
    for symbol in word:
        if symbol in (STEM, LEAF, BLOSSOM, _SKIP):
            is_organ = symbol in (LEAF, BLOSSOM)
            parts[count, KIND], parts[count, CARRIER] = symbol, state[_LATEST]
            for k in range(3):
                parts[count, OTHER + k] = state[_UP + k] if is_organ else state[k]
                parts[count, AT + k] = state[k] + state[_AHEAD + k] * (0.5 if is_organ else 1.0)
                state[k] = state[k] if is_organ else parts[count, AT + k]
            state[_LATEST] = count if symbol == STEM else state[_LATEST]
            count += symbol != _SKIP
        elif symbol in (_TURN, _TURN_BACK):
            _rotate(state, _AHEAD, _SIDE, cosine, sine if symbol == _TURN else -sine)
        elif symbol == OPEN:
            top += 1
            copy_row(states, top, states, 0)
        elif symbol == CLOSE:
            copy_row(states, 0, states, top)
            top -= 1
        elif symbol in (_PITCH, _PITCH_BACK):
            _rotate(state, _UP, _AHEAD, cosine, sine if symbol == _PITCH else -sine)
        elif symbol in (_ROLL, _ROLL_BACK):
            _rotate(state, _SIDE, _UP, cosine, sine if symbol == _ROLL else -sine)
        elif symbol == _ABOUT:
            _rotate(state, _AHEAD, _SIDE, -1.0, 0.0)
    return parts[:count]


@kernel
def lines_of(parts: Floats) -> Floats:
    """The stems as seen from the front: rows of x and y at the start and at the end."""
    lines, count = np.empty((len(parts), 4)), 0
    for i in range(len(parts)):
        lines[count, 0], lines[count, 1] = parts[i, OTHER], parts[i, OTHER + 2]
        lines[count, 2], lines[count, 3] = parts[i, AT], parts[i, AT + 2]
        count += parts[i, KIND] == STEM
    return lines[:count]
