"""A model's formula, parsed into tapes of arithmetic. It is never run as Python."""

import functools
import math
from typing import NamedTuple

from islands.core.interpreter import Op
from islands.core.parser import Parser
from islands.errors import BadInput, did_you_mean
from islands.problems.fitting.tape import Tape

LONGEST_FORMULA, DEEPEST_FORMULA = 10_000, 100
_FUNCTIONS = {op.name.lower(): op for op in Op if Op.POW <= op <= Op.TANH}
_FUNCTIONS |= {"ln": Op.LOG, "arctan": Op.ATAN, "arcsin": Op.ASIN, "arccos": Op.ACOS}
_SIGNS = {"+": Op.ADD, "-": Op.SUBTRACT, "*": Op.MULTIPLY, "/": Op.DIVIDE, "^": Op.POW}


class Side(NamedTuple):
    text: str
    tape: Tape
    result: int


def parse(formula: str) -> tuple[Side, Side]:
    """The response and the model."""
    parser = Parser(formula, "problem.model (like y ~ a + b*x^2)", LONGEST_FORMULA, DEEPEST_FORMULA)

    def side(*endings: str) -> Side:
        tape, start = Tape(), parser.ahead.start()
        result = parser.expression(functools.partial(_node, tape))
        text = formula[start : parser.ahead.start()].strip()
        parser.expect(*endings)
        return Side(text, tape, result)

    return side("~", "="), side()


def _node(tape: Tape, kind: str, text: str, arguments: list[int]) -> int:
    if kind == "number" or (kind, text) == ("name", "pi"):
        return tape.constant(math.pi if text == "pi" else float(text))
    if kind == "call":
        return tape.apply(_function(text[:30], len(arguments)), *arguments)
    if kind == "sign" and text in _SIGNS:  # -x is 0 - x
        left = arguments[0] if len(arguments) == 2 else tape.constant(0)
        return tape.apply(_SIGNS[text], left, arguments[-1])
    if kind == "sign" or text.startswith("__"):
        raise BadInput(f"problem.model is a formula, not Python: it cannot use {text[:30]!r} here.")
    return tape.name(text[1:-1] if kind == "quoted" else text)


def _function(name: str, count: int) -> Op:
    if (op := _FUNCTIONS.get(name.lower())) is None:
        hint = did_you_mean(name, _FUNCTIONS)
        raise BadInput(f"problem.model calls {name}, which is not one of its functions. {hint}")
    if count != (wanted := 2 if op in (Op.POW, Op.MIN, Op.MAX) else 1):
        raise BadInput(f"problem.model gives {name} {count} arguments, but it takes {wanted}.")
    return op
