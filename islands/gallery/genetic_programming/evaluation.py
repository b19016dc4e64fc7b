"""Runs a tree of arithmetic over a block of rows at a time. A truth is 0 or 1."""

import enum
import math
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import intrinsic

from islands.core.elementary import LARGEST_ANGLE, exponential, logarithm, sine
from islands.core.jit import fused_kernel, helper, kernel
from islands.core.padded import filled
from islands.core.types import Floats, Indices

BLOCK = 512
Op = enum.IntEnum(
    "Op",
    "CONSTANT INPUT OWN ADD SUB MUL DIV SQUARE SQRT EXP LOG SIN COS "
    "TANH ABS MIN MAX LESS AND NOT IF",
)
OWN_SIGNATURE = numba.float64(numba.float64, numba.float64, numba.float64)


class Machine(NamedTuple):
    """Tables by a node's code."""

    ops: Indices
    arities: Indices
    operands: Indices
    """An input's column, or the address of the user's compiled function."""


@intrinsic  # type: ignore[untyped-decorator]
def _call_own(_: Any, address: Any, a: Any, b: Any, c: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        from llvmlite import ir

        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 3)
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    return numba.float64(address, a, b, c), generate


@helper
def _rare(op: int, operand: int, a: float, b: float, c: float) -> float:
    """A NaN passes through every choice, so that no tree relies on one being hidden."""
    if op == Op.OWN:
        return float(_call_own(operand, a, b, c))
    if op == Op.SIN or op == Op.COS or op == Op.TANH:
        return math.sin(a) if op == Op.SIN else math.cos(a) if op == Op.COS else math.tanh(a)
    if a != a or b != b or c != c:
        return math.nan
    if op == Op.MIN or op == Op.MAX:
        return min(a, b) if op == Op.MIN else max(a, b)
    if op == Op.IF:
        return b if a else c
    return (
        abs(a)
        if op == Op.ABS
        else 1.0 * (a < b)
        if op == Op.LESS
        else a * b
        if op == Op.AND
        else 1 - a
    )


@fused_kernel
def run(
    genome: Floats, machine: Machine, columns: Floats, start: int, stack: Floats, values: Floats
) -> None:
    """Fill `values` from the rows that begin at `start`."""
    size = len(genome) // 2
    nodes = filled(genome[:size])
    for done in range(0, len(values), BLOCK):
        count, top = min(BLOCK, len(values) - done), -1
        for node in range(nodes - 1, -1, -1):
            code = int(genome[node])
            op, arity, first = machine.ops[code], machine.arities[code], top
            top += 1 - arity
            a, out = stack[max(first, 0), :count], stack[top, :count]
            if op == Op.INPUT:
                column = columns[machine.operands[code], start + done : start + done + count]
                for i in range(count):
                    out[i] = column[i]
            elif op == Op.CONSTANT:
                constant = genome[size + node]
                for i in range(count):
                    out[i] = constant
            elif op == Op.ADD or op == Op.SUB:
                sign = 1.0 if op == Op.ADD else -1.0
                for i in range(count):
                    out[i] = a[i] + sign * out[i]
            elif op == Op.MUL:
                for i in range(count):
                    out[i] *= a[i]
            elif op == Op.DIV:
                for i in range(count):
                    out[i] = a[i] / out[i]
            elif op == Op.SQUARE:
                for i in range(count):
                    out[i] *= out[i]
            elif op == Op.SQRT:
                for i in range(count):
                    out[i] = math.sqrt(out[i])
            elif op == Op.EXP:
                for i in range(count):
                    out[i] = exponential(out[i])
            elif op == Op.LOG:
                for i in range(count):
                    out[i] = logarithm(out[i])
            elif (op == Op.SIN or op == Op.COS) and _are_small(out):
                lead = 0.5 * (op == Op.COS)
                for i in range(count):
                    out[i] = sine(out[i], lead)
            else:
                second, operand = stack[max(first - 1, top)], machine.operands[code]
                for i in range(count):
                    out[i] = _rare(op, operand, a[i], second[i], out[i])
        part = values[done : done + count]
        for i in range(count):
            part[i] = stack[0, i]


@helper
def _are_small(angles: Floats) -> bool:
    large = 0
    for i in range(len(angles)):
        large += abs(angles[i]) > LARGEST_ANGLE
    return large == 0


@kernel
def new_stack(genomes: Floats) -> Floats:
    return np.empty((genomes.shape[1] // 2 + 1, BLOCK))


@kernel
def outputs(genomes: Floats, machine: Machine, columns: Floats) -> Floats:
    """A row of values for each tree. `columns` has a row for each input."""
    values, stack = np.empty((len(genomes), columns.shape[1])), new_stack(genomes)
    for i in range(len(genomes)):
        run(genomes[i], machine, columns, i - i, stack, values[i])
    return values
