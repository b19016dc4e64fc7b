"""Runs a tape over a table, a block of rows at a time, so that it needs little memory."""

import math
from typing import NamedTuple

import numpy as np

from islands.core.jit import helper, kernel, summing_kernel
from islands.core.types import Floats, Indices
from islands.problems.fitting.tape import Op

BLOCK = 128
SQUARED, ABSOLUTE, HUBER = range(3)


class Program(NamedTuple):
    steps: Indices
    constants: Floats
    sources: Indices
    """For each name: a column's place, or -1 less a parameter's place."""
    outputs: Indices
    """The value's node, and then perhaps those of its slopes."""


@helper
def _function(op: int, x: float, y: float) -> float:
    if op == Op.EXP:
        return math.exp(x)
    if op == Op.POW:
        return math.pow(x, y)
    if op == Op.LOG:
        return math.log(x)
    if op == Op.MIN:
        return x if x < y or x != x else y
    if op == Op.MAX:
        return x if x > y or x != x else y
    if op == Op.LOG10:
        return math.log10(x)
    if op == Op.LOG2:
        return math.log2(x)
    if op == Op.SQRT:
        return math.sqrt(x)
    if op == Op.ABS:
        return abs(x)
    if op == Op.SIGN:
        return 1.0 if x > 0 else -1.0 if x < 0 else x
    if op == Op.SIN:
        return math.sin(x)
    if op == Op.COS:
        return math.cos(x)
    if op == Op.TAN:
        return math.tan(x)
    if op == Op.ASIN:
        return math.asin(x)
    if op == Op.ACOS:
        return math.acos(x)
    if op == Op.ATAN:
        return math.atan(x)
    if op == Op.SINH:
        return math.sinh(x)
    return math.cosh(x) if op == Op.COSH else math.tanh(x)


@kernel
def _run(
    program: Program, columns: Floats, start: int, count: int, parameters: Floats, nodes: Floats
) -> None:
    steps = program.steps
    for node in range(len(steps)):
        op, a, b = steps[node, 0], steps[node, 1], steps[node, 2]
        if op == Op.NAME and program.sources[a] >= 0:
            column = program.sources[a]
            for i in range(count):
                nodes[node, i] = columns[column, np.uint64(start + i)]
        elif op <= Op.NAME:
            value = parameters[-1 - program.sources[a]] if op == Op.NAME else program.constants[a]
            for i in range(count):
                nodes[node, i] = value
        elif op <= Op.SUBTRACT:
            sign = 1.0 if op == Op.ADD else -1.0
            for i in range(count):
                nodes[node, i] = nodes[a, i] + sign * nodes[b, i]
        elif op == Op.MULTIPLY:
            for i in range(count):
                nodes[node, i] = nodes[a, i] * nodes[b, i]
        elif op == Op.DIVIDE:
            for i in range(count):
                nodes[node, i] = nodes[a, i] / nodes[b, i]
        else:
            for i in range(count):
                nodes[node, i] = _function(op, nodes[a, i], nodes[b, i])


@kernel
def predict(program: Program, columns: Floats, parameters: Floats) -> Floats:
    rows = columns.shape[1]
    values, nodes = np.empty(rows), np.empty((len(program.steps), BLOCK))
    for start in range(0, rows, BLOCK):
        count = min(BLOCK, rows - start)
        _run(program, columns, start, count, parameters, nodes)
        for i in range(count):
            values[start + i] = nodes[program.outputs[0], i]
    return values


@summing_kernel
def losses(
    program: Program, columns: Floats, response: Floats, genomes: Floats, loss: int, delta: float
) -> Floats:
    totals, nodes = np.zeros(len(genomes)), np.empty((len(program.steps), BLOCK))
    for genome in range(len(genomes)):
        for start in range(0, len(response), BLOCK):
            count, total = min(BLOCK, len(response) - start), 0.0
            _run(program, columns, start, count, genomes[genome], nodes)
            for i in range(count):
                size = abs(response[np.uint64(start + i)] - nodes[program.outputs[0], i])
                huber = 0.5 * size * size if size <= delta else delta * (size - 0.5 * delta)
                total += size * size if loss == SQUARED else size if loss == ABSOLUTE else huber
            totals[genome] += total
    return totals


@summing_kernel
def normal_equations(
    program: Program, columns: Floats, response: Floats, genomes: Floats, loss: int, delta: float
) -> Floats:
    """J'WJ beside J'Wr. Robust losses weigh down the residuals that are larger than `delta`."""
    length = genomes.shape[1]
    equations = np.zeros((len(genomes), length, length + 1))
    nodes, weighted = np.empty((len(program.steps), BLOCK)), np.empty((length + 1, BLOCK))
    for genome in range(len(genomes)):
        for start in range(0, len(response), BLOCK):
            count = min(BLOCK, len(response) - start)
            _run(program, columns, start, count, genomes[genome], nodes)
            for i in range(count):
                residual = response[start + i] - nodes[program.outputs[0], i]
                root = 1.0 if loss == SQUARED else 1 / math.sqrt(max(abs(residual), delta))
                weighted[length, i] = root * residual
                for j in range(length):
                    slope = nodes[program.outputs[j + 1], i]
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
