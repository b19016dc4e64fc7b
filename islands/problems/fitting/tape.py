"""Arithmetic as a list of steps, each on the results of earlier ones, and its derivatives."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from islands.core.interpreter import Bytecode, Op


class Tape:
    """A node is the place of a step. Equal steps share one. Every name is a PARAMETER step."""

    def __init__(self) -> None:
        self.steps: dict[tuple[Op, int, int], int] = {}
        self.names: dict[str, int] = {}

    def constant(self, value: float) -> int:
        return self._add(Op.CONSTANT, int(np.float64(value).view(np.int64)), 0)

    def name(self, name: str) -> int:
        return self._add(Op.PARAMETER, self.names.setdefault(name, len(self.names)), 0)

    def apply(self, op: Op, a: int, b: int | None = None) -> int:
        if op == Op.POW and b == self.constant(2):
            op, b = Op.MULTIPLY, a
        return self._add(op, a, a if b is None else b)

    def bytecode(self, result: int, columns: list[str], parameters: list[str]) -> Bytecode:
        """With a register for each node, and each name as one of the columns or parameters."""
        sources = {name: (Op.COLUMN, place) for place, name in enumerate(columns)}
        sources |= {name: (Op.PARAMETER, place) for place, name in enumerate(parameters)}
        names, steps = list(self.names), []
        for node, (op, a, b) in enumerate(self.steps):
            action = sources[names[a]] if op == Op.PARAMETER else (op, a)
            steps.append((*action, node, a, b, b))
        return Bytecode(np.array(steps, np.int64), result)

    def derivatives(self, result: int, names: Sequence[str]) -> list[int]:
        """Add the steps for the result's slope in each name, by reverse accumulation."""
        wanted, steps = [self.name(name) for name in names], list(self.steps)
        varies = set(wanted)
        for node, (op, a, b) in enumerate(steps):
            if op > Op.PARAMETER and not varies.isdisjoint((a, b)):
                varies.add(node)
        one = self.constant(1)
        slopes = {result: one}
        for node, (op, a, b) in reversed(list(enumerate(steps))):
            if op > Op.PARAMETER and node in slopes:
                for argument, partial in self._partials(node, op, a, b, varies):
                    factors = [f for f in (slopes[node], partial) if f != one] or [one]
                    term = self.apply(Op.MULTIPLY, *factors) if factors[1:] else factors[0]
                    if argument in slopes:
                        term = self.apply(Op.ADD, slopes[argument], term)
                    slopes[argument] = term
        return [slopes[node] if node in slopes else self.constant(0) for node in wanted]

    def _add(self, op: Op, a: int, b: int) -> int:
        return self.steps.setdefault((op, a, b), len(self.steps))

    def _partials(
        self, node: int, op: Op, a: int, b: int, varies: set[int]
    ) -> Iterator[tuple[int, int]]:
        """Each argument that varies, with the node's slope in it."""
        number, apply = self.constant, self.apply

        def times(factor: float, x: int) -> int:
            return apply(Op.MULTIPLY, number(factor), x)

        def one_over(x: int) -> int:
            return apply(Op.DIVIDE, number(1), x)

        def one_plus(sign: Op, x: int) -> int:
            return apply(sign, number(1), apply(Op.MULTIPLY, x, x))

        def is_greater(x: int, y: int) -> int:
            return times(0.5, apply(Op.ADD, number(1), apply(Op.SIGN, apply(Op.SUBTRACT, x, y))))

        in_a = {
            Op.ADD: lambda: number(1),
            Op.SUBTRACT: lambda: number(1),
            Op.MULTIPLY: lambda: b,
            Op.DIVIDE: lambda: one_over(b),
            Op.POW: lambda: apply(Op.MULTIPLY, b, apply(Op.DIVIDE, node, a)),
            Op.MIN: lambda: is_greater(b, a),
            Op.MAX: lambda: is_greater(a, b),
            Op.EXP: lambda: node,
            Op.LOG: lambda: one_over(a),
            Op.LOG10: lambda: one_over(times(math.log(10), a)),
            Op.LOG2: lambda: one_over(times(math.log(2), a)),
            Op.SQRT: lambda: one_over(times(2, node)),
            Op.ABS: lambda: apply(Op.SIGN, a),
            Op.SIGN: lambda: number(0),
            Op.SIN: lambda: apply(Op.COS, a),
            Op.COS: lambda: times(-1, apply(Op.SIN, a)),
            Op.TAN: lambda: one_plus(Op.ADD, node),
            Op.ASIN: lambda: one_over(apply(Op.COS, node)),
            Op.ACOS: lambda: one_over(times(-1, apply(Op.SIN, node))),
            Op.ATAN: lambda: one_over(one_plus(Op.ADD, a)),
            Op.SINH: lambda: apply(Op.COSH, a),
            Op.COSH: lambda: apply(Op.SINH, a),
            Op.TANH: lambda: one_plus(Op.SUBTRACT, node),
        }
        in_b = {
            Op.ADD: lambda: number(1),
            Op.SUBTRACT: lambda: number(-1),
            Op.MULTIPLY: lambda: a,
            Op.DIVIDE: lambda: times(-1, apply(Op.DIVIDE, node, b)),
            Op.POW: lambda: apply(Op.MULTIPLY, node, apply(Op.LOG, a)),
            Op.MIN: lambda: is_greater(a, b),
            Op.MAX: lambda: is_greater(b, a),
        }
        for argument, rules in ((a, in_a), (b, in_b)):
            if argument in varies and op in rules:
                yield argument, rules[op]()
