"""Turns a tree of arithmetic into the interpreter's steps, and runs them."""

from typing import NamedTuple

import numpy as np

from islands.core.interpreter import Bytecode, Op, run
from islands.core.jit import kernel
from islands.core.padded import filled
from islands.core.types import Floats, Indices

BLOCK = 512


class OpTable(NamedTuple):
    """The interpreter's step for each node's code."""

    ops: Indices
    arities: Indices
    operands: Indices


@kernel
def bytecode(genome: Floats, table: OpTable) -> Bytecode:
    """Its parameters are the genome, so it stays valid while only the constants change."""
    size = len(genome) // 2
    nodes = filled(genome[:size])
    # The registers of the subtrees that await their parent, and above `top` the free ones.
    steps, stack, top = np.empty((nodes, 6), np.int64), np.arange(nodes + 1), 0
    for step in range(nodes):
        node = nodes - 1 - step
        code = int(genome[node])
        op, arity, out = table.ops[code], table.arities[code], stack[top]
        operand = size + node if op == Op.PARAMETER else table.operands[code]
        steps[step, 0], steps[step, 1], steps[step, 2] = op, operand, out
        for k in range(3):
            steps[step, 3 + k] = stack[top - min(k + 1, arity)]
        if op == Op.MIN or op == Op.MAX:  # of 0 and -0, a tree takes its first argument
            steps[step, 3], steps[step, 4] = steps[step, 4], steps[step, 3]
        # A loop that wrote over its own argument would not be vectorised.
        stack[top], stack[top - arity] = stack[top - arity], out
        top += 1 - arity
    return Bytecode(steps, stack[0])


@kernel
def new_registers(genomes: Floats) -> Floats:
    return np.empty((genomes.shape[-1] // 2 + 1, BLOCK))


@kernel
def outputs(genome: Floats, table: OpTable, columns: Floats) -> Floats:
    """A tree's values. `columns` has a row for each input."""
    values, start = np.empty(columns.shape[1]), 0 * len(columns)  # a literal would compile twice
    run(bytecode(genome, table), genome, columns, start, new_registers(genome), values)
    return values
