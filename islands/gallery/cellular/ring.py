"""A ring of bits under a rule of radius 3, eight cells to a look-up.

The cells are held in words, each with room for its neighbours' three nearest cells on both sides.
Higher bits are further left.
"""

import numpy as np

from islands.core.jit import helper, kernel
from islands.core.types import Floats, Genomes, Indices

WORD_CELLS = 56


def packed(starts: Genomes) -> tuple[Indices, Indices]:
    """The words of each row of cells, and how many cells each word holds."""
    parts = np.array_split(starts[:, ::-1], -(-starts.shape[1] // WORD_CELLS), axis=1)
    words = [part @ (1 << np.arange(part.shape[1])) for part in parts]
    return np.column_stack(words), np.array([part.shape[1] for part in parts])


def history(rule: Genomes, start: Genomes, steps: int) -> Genomes:
    """The cells at each step."""
    words, widths = packed(np.tile(start, (steps + 1, 1)))
    _unroll(words, _table(rule), widths)
    bits = [words[:, [k]] >> np.arange(width) & 1 for k, width in enumerate(widths)]
    return np.hstack(bits)[:, ::-1]


@kernel
def _table(rule: Genomes) -> Genomes:
    """Eight cells' next states, by the fourteen around them."""
    fours, eights = np.zeros(1 << 10, np.uint8), np.empty(1 << 14, np.uint8)
    for window in range(len(fours)):
        for cell in range(4):
            fours[window] |= rule[window >> cell & 127] << cell
    for window in range(len(eights)):
        eights[window] = fours[window & 1023] | fours[window >> 4] << 4
    return eights


@helper
def _step(words: Indices, table: Genomes, widths: Indices) -> bool:
    """True if any cell has changed."""
    last, changes = len(words) - 1, 0
    first, carried = words[0], words[last] >> widths[last] - 3
    for k in range(last + 1):
        old, width = words[k], widths[k]
        following = words[k + 1] if k < last else first
        window, new = carried | old << 3 | (following & 7) << width + 3, 0
        for shift in range(0, WORD_CELLS, 8):
            new |= np.int64(table[np.uint64(window >> shift & 0x3FFF)]) << shift  # type: ignore[assignment]
        new &= (1 << width) - 1
        words[k], carried, changes = new, old >> width - 3, changes | new ^ old
    return changes != 0


@kernel
def _unroll(rows: Indices, table: Genomes, widths: Indices) -> None:
    for row in range(1, len(rows)):
        for k in range(len(widths)):
            rows[row, k] = rows[row - 1, k]
        _step(rows[row], table, widths)


@kernel
def shares_right(
    rules: Genomes, starts: Indices, widths: Indices, majorities: Genomes, steps: int
) -> Floats:
    """How often all cells are in the majority's state after the steps."""
    shares, words = np.zeros(len(rules)), np.empty(len(widths), np.int64)
    for i in range(len(rules)):
        table = _table(rules[i])
        for start in range(len(starts)):
            for k in range(len(words)):
                words[k] = starts[start, k]
            step, is_right = 0, True
            while step < steps and _step(words, table, widths):
                step += 1
            for k in range(len(words)):
                is_right &= words[k] == ((1 << widths[k]) - 1) * majorities[start]
            shares[i] += is_right
    return shares / len(starts)
