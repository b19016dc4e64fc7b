"""A model's predictions, its loss, and the normal equations of a step that lowers it."""

import math
from typing import NamedTuple

import numpy as np

from islands.core.interpreter import Bytecode, run, run_block
from islands.core.jit import summing_kernel
from islands.core.types import Floats, Indices

BLOCK = 128
SQUARED, ABSOLUTE, HUBER = range(3)


class Data(NamedTuple):
    columns: Floats
    response: Floats


def predict(code: Bytecode, columns: Floats, parameters: Floats) -> Floats:
    values = np.empty(columns.shape[1])
    run(code, parameters, columns, 0, np.empty((len(code.steps), BLOCK)), values)
    return values


@summing_kernel
def total_losses(code: Bytecode, data: Data, genomes: Floats, loss: int, delta: float) -> Floats:
    columns, response = data
    totals, nodes = np.zeros(len(genomes)), np.empty((len(code.steps), BLOCK))
    for genome in range(len(genomes)):
        for start in range(0, len(response), BLOCK):
            count, total = min(BLOCK, len(response) - start), 0.0
            run_block(code.steps, genomes[genome], columns, start, count, nodes)
            for i in range(count):
                size = abs(response[np.uint64(start + i)] - nodes[code.result, i])
                huber = 0.5 * size * size if size <= delta else delta * (size - 0.5 * delta)
                total += size * size if loss == SQUARED else size if loss == ABSOLUTE else huber
            totals[genome] += total
    return totals


@summing_kernel
def normal_equations(
    code: Bytecode, slopes: Indices, data: Data, genomes: Floats, loss: int, delta: float
) -> Floats:
    """J'WJ beside J'Wr. Robust losses weigh down the residuals that are larger than `delta`."""
    length, (columns, response) = genomes.shape[1], data
    equations = np.zeros((len(genomes), length, length + 1))
    nodes, weighted = np.empty((len(code.steps), BLOCK)), np.empty((length + 1, BLOCK))
    for genome in range(len(genomes)):
        for start in range(0, len(response), BLOCK):
            count = min(BLOCK, len(response) - start)
            run_block(code.steps, genomes[genome], columns, start, count, nodes)
            for i in range(count):
                residual = response[start + i] - nodes[code.result, i]
                root = 1.0 if loss == SQUARED else 1 / math.sqrt(max(abs(residual), delta))
                weighted[length, i] = root * residual
                for j in range(length):
                    slope = nodes[slopes[j], i]
                    weighted[j, i] = root * slope if math.isfinite(slope) else 0.0
            for j in range(length):
                for k in range(j, length + 1):
                    total = 0.0
                    for i in range(count):
                        total += weighted[j, i] * weighted[k, i]
                    equations[genome, j, k] += total
                    if k < length:
                        equations[genome, k, j] = equations[genome, j, k]
    return equations
