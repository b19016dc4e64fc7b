"""The error of a tree after its best scaling and shift, and fitting its constants to lower that."""

import math

import numpy as np

from islands.core.interpreter import Bytecode, run
from islands.core.jit import helper, kernel, summing_kernel
from islands.core.levenberg import damped_step, next_damping
from islands.core.linear import dot
from islands.core.streams import below
from islands.core.types import Floats, Indices, Stream
from islands.gallery.genetic_programming.evaluation import OpTable, bytecode, new_registers
from islands.problems.fitting.losses import Data

DIGITS = 10
"""Constants are rounded, so that a formula is short and is still exactly what was scored."""
EXACT = 1e-18
"""An error below this share of the response's variance comes from rounding, and counts as 0."""
SAMPLED_ROWS, MOST_FITTED, MOST_STEPS = 64, 8, 12
FIRST_DAMPING, FACTORS = 1e-3, (0.05, 40.0)  # bolder than a fit's, since there are few steps
WORTHWHILE = 0.75
"""A fit goes on while a step leaves less than this share of the error."""
Span = tuple[int, int]
"""The first row, and the count of rows."""


@helper
def _rounded(x: float) -> float:
    if not 1e-12 < abs(x) < 1e22:
        return x
    places = DIGITS - 1 - math.floor(math.log10(abs(x)))
    unit = 10.0 ** abs(places)
    return float(np.rint(x * unit) / unit if places > 0 else np.rint(x / unit) * unit)


@summing_kernel
def _residuals(values: Floats, response: Floats, rounds: bool) -> tuple[float, float, float]:
    """Turn a tree's values into residuals. Returns their mean square, the scale and the shift.

    A tree that is constant, or not finite on some row, gets a scale of 0.
    """
    mean, level, square, product, variance = 0.0, 0.0, 0.0, 0.0, 0.0
    for i in range(len(values)):
        mean, level = mean + values[i], level + response[i]
    mean, level = mean / len(values), level / len(values)
    for i in range(len(values)):
        x, y = values[i] - mean, response[i] - level
        square, product, variance = square + x * x, product + x * y, variance + y * y
    # Values that differ only in their last digits would be scaled up into noise.
    varies = 1e-12 * mean * mean * len(values) + 1e-200 < square < 1e200
    scale, variance = product / square if varies else 0.0, variance / len(values)
    scale = _rounded(scale) if rounds else scale
    shift = level - scale * mean if varies else level
    if rounds:
        shift = _rounded(shift) if shift * shift > EXACT * variance / 4 else 0.0
    for i in range(len(values)):
        values[i] = response[i] - shift - (scale * values[i] if varies else 0.0)
    error = dot(values, values) / len(values)
    return 0.0 if rounds and error <= EXACT * variance else error, scale, shift


@kernel
def scaled_errors(genomes: Floats, table: OpTable, data: Data) -> Floats:
    """Rows of each tree's error, scale and shift."""
    found, values = np.empty((3, len(genomes))), np.empty(len(data.response))
    registers = new_registers(genomes)
    for i in range(len(genomes)):
        run(bytecode(genomes[i], table), genomes[i], data.columns, i - i, registers, values)
        found[0, i], found[1, i], found[2, i] = _residuals(values, data.response, i == i)
    return found


@kernel
def _error(
    code: Bytecode, genome: Floats, data: Data, start: int, registers: Floats, out: Floats
) -> float:
    run(code, genome, data.columns, start, registers, out)
    error, scale, _ = _residuals(out, data.response[start : start + len(out)], start < 0)
    return error if scale else math.inf


@kernel
def _fit(
    genome: Floats, places: Indices, table: OpTable, data: Data, span: Span, registers: Floats
) -> None:
    """Levenberg-Marquardt, with finite differences so that any primitive will do."""
    code, count, (start, rows), damping = bytecode(genome, table), len(places), span, FIRST_DAMPING
    slopes, residuals, old = np.empty((count + 1, rows)), np.empty(rows), np.empty(count)
    equations, work = np.empty((count, count + 1)), np.empty((count, count + 1))
    error = _error(code, genome, data, start, registers, residuals)
    for _ in range(MOST_STEPS if error < math.inf else 0):
        for j in range(count):
            old[j] = genome[places[j]]
            nudge = 1e-7 * (abs(old[j]) + 1e-3)
            genome[places[j]] += nudge
            _error(code, genome, data, start, registers, slopes[j])
            genome[places[j]] = old[j]
            for i in range(rows):
                slopes[j, i] = (residuals[i] - slopes[j, i]) / nudge
            # The scaling undoes some constants, and their slopes are only noise.
            noise = 1e-26 * rows * (error + data.response[start] ** 2)
            is_noise = dot(slopes[j], slopes[j]) * nudge * nudge < noise
            for i in range(rows * is_noise):
                slopes[j, i] = 0.0
            equations[j, count] = dot(slopes[j], residuals)
            for k in range(j + 1):
                equations[j, k] = equations[k, j] = dot(slopes[j], slopes[k])
        new = math.inf
        for _ in range(3):
            damped_step(equations, damping, work)
            for j in range(count):
                moved = old[j] + work[j, count]
                genome[places[j]] = _rounded(moved) if abs(moved) < 1e100 else old[j]
            new = _error(code, genome, data, start, registers, residuals)
            damping = next_damping(damping, new < error, FACTORS)
            if new < error:
                break
        for j in range(0 if new < error else count):
            genome[places[j]] = old[j]
        if not new < WORTHWHILE * error:
            return
        error = new


@kernel
def fit_constants(
    genomes: Floats, constant: int, table: OpTable, data: Data, stream: Stream
) -> None:
    """Fit the first tree on all the rows, and each other tree on a random run of rows."""
    size, total, registers = genomes.shape[1] // 2, len(data.response), new_registers(genomes)
    places = np.empty(size, np.int64)
    for i in range(len(genomes)):
        count, rows = 0, min(SAMPLED_ROWS, total) if i else total
        for node in range(size):
            places[count] = size + node
            count += genomes[i, node] == constant
        first = below(stream, max(count - MOST_FITTED, 0) + 1)
        if count:
            own = places[first : min(first + MOST_FITTED, count)]
            _fit(genomes[i], own, table, data, (below(stream, total - rows + 1), rows), registers)
