"""Runs a formula over a table, a block of rows at a time, so that it needs little memory.

Each step reads up to three registers and writes another. A register is a row of a scratch array,
with a value for each row of the block. A truth is 0 or 1.
"""

import enum
import math
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import intrinsic

from islands.core.elementary import LARGEST_ANGLE, exponential, logarithm, sine
from islands.core.jit import fused_kernel, helper, kernel
from islands.core.types import Floats, Indices

# The FAST operations are polynomials, which vectorise. Their last digits differ from libm's.
Op = enum.IntEnum(
    "Op",
    "CONSTANT COLUMN PARAMETER ADD SUBTRACT MULTIPLY DIVIDE POW MIN MAX "
    "EXP LOG LOG10 LOG2 SQRT ABS SIGN SIN COS TAN ASIN ACOS ATAN SINH COSH TANH "
    "FAST_EXP FAST_LOG FAST_SIN FAST_COS LESS AND NOT IF USER",
)
USER_SIGNATURE = numba.float64(numba.float64, numba.float64, numba.float64)


class Bytecode(NamedTuple):
    steps: Indices
    """A row for each: its operation, its operand, the register to write, and three to read.

    The operand is a constant's bits, a column's or a parameter's place, or the address of the
    user's compiled function. An operation of one or two arguments repeats its last register.
    """
    result: int
    """The register that ends with the formula's value."""


@intrinsic  # type: ignore[untyped-decorator]
def _call_address(_: Any, address: Any, x: Any, y: Any, z: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        from llvmlite import ir

        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 3)
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    return numba.float64(address, x, y, z), generate


@helper
def _scalar(op: int, operand: int, x: float, y: float, z: float) -> float:
    """A NaN passes through every choice, so that no formula relies on one being hidden."""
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
    if op == Op.ABS:
        return abs(x)
    if op == Op.SIGN:
        return 1.0 if x > 0 else -1.0 if x < 0 else x
    if op == Op.SIN or op == Op.FAST_SIN:
        return math.sin(x)
    if op == Op.COS or op == Op.FAST_COS:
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
    if op == Op.COSH:
        return math.cosh(x)
    if op == Op.TANH:
        return math.tanh(x)
    if op == Op.USER:
        return float(_call_address(operand, x, y, z))
    if x != x or y != y or z != z:
        return math.nan
    if op == Op.IF:
        return y if x else z
    return 1.0 * (x < y) if op == Op.LESS else x * y if op == Op.AND else 1 - x


@helper
def _are_small(registers: Floats, register: int, count: int) -> bool:
    large = 0
    for i in range(count):
        large += abs(registers[register, i]) > LARGEST_ANGLE
    return large == 0


@fused_kernel
def run_block(
    steps: Indices, parameters: Floats, columns: Floats, start: int, count: int, registers: Floats
) -> None:
    """Run the steps on `count` rows from `start`. `columns` has a row for each of the table's."""
    for step in range(len(steps)):
        op, operand, out = steps[step, 0], steps[step, 1], steps[step, 2]
        a, b, c = steps[step, 3], steps[step, 4], steps[step, 5]
        if op == Op.COLUMN:
            for i in range(count):
                registers[out, i] = columns[operand, np.uint64(start + i)]
        elif op == Op.CONSTANT or op == Op.PARAMETER:
            value = np.int64(operand).view(np.float64) if op == Op.CONSTANT else parameters[operand]
            for i in range(count):
                registers[out, i] = value
        elif op == Op.ADD or op == Op.SUBTRACT:
            sign = 1.0 if op == Op.ADD else -1.0
            for i in range(count):
                registers[out, i] = registers[a, i] + sign * registers[b, i]
        elif op == Op.MULTIPLY:
            for i in range(count):
                registers[out, i] = registers[a, i] * registers[b, i]
        elif op == Op.DIVIDE:
            for i in range(count):
                registers[out, i] = registers[a, i] / registers[b, i]
        elif op == Op.SQRT:
            for i in range(count):
                registers[out, i] = math.sqrt(registers[a, i])
        elif op == Op.FAST_EXP:
            for i in range(count):
                registers[out, i] = exponential(registers[a, i])
        elif op == Op.FAST_LOG:
            for i in range(count):
                registers[out, i] = logarithm(registers[a, i])
        elif (op == Op.FAST_SIN or op == Op.FAST_COS) and _are_small(registers, a, count):
            lead = 0.5 * (op == Op.FAST_COS)
            for i in range(count):
                registers[out, i] = sine(registers[a, i], lead)
        else:
            for i in range(count):
                x, y, z = registers[a, i], registers[b, i], registers[c, i]
                registers[out, i] = _scalar(op, operand, x, y, z)


@kernel
def run(
    code: Bytecode, parameters: Floats, columns: Floats, start: int, registers: Floats, out: Floats
) -> None:
    """Fill `out` from the rows that begin at `start`, in blocks as long as the registers."""
    for done in range(0, len(out), registers.shape[1]):
        count = min(registers.shape[1], len(out) - done)
        run_block(code.steps, parameters, columns, start + done, count, registers)
        for i in range(count):
            out[np.uint64(done + i)] = registers[code.result, i]
