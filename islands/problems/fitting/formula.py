"""A model's formula, parsed into tapes of arithmetic. It is never run as Python."""

import math
import re
from typing import NamedTuple, NoReturn

from islands.core.interpreter import Op
from islands.errors import BadInput, did_you_mean
from islands.problems.fitting.tape import Tape

LONGEST_FORMULA, DEEPEST_FORMULA = 10_000, 100
_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)"
    r"|(?P<name>[^\W\d][\w.]*)|`(?P<quoted>[^`]+)`|(?P<sign>\*\*|\S))"
)
_FUNCTIONS = {op.name.lower(): op for op in Op if Op.POW <= op <= Op.TANH}
_FUNCTIONS |= {"ln": Op.LOG, "arctan": Op.ATAN, "arcsin": Op.ASIN, "arccos": Op.ACOS}
_SUMS, _PRODUCTS = {"+": Op.ADD, "-": Op.SUBTRACT}, {"*": Op.MULTIPLY, "/": Op.DIVIDE}


class Side(NamedTuple):
    text: str
    tape: Tape
    result: int


class _Token(NamedTuple):
    kind: str
    text: str
    place: int


def parse(formula: str) -> tuple[Side, Side]:
    """The response and the model."""
    if len(formula) > LONGEST_FORMULA:
        raise BadInput(f"problem.model is longer than {LONGEST_FORMULA:,} characters.")
    parser = _Parser(formula.rstrip())
    response = parser.side()
    parser.expect("~", "=")
    model = parser.side()
    parser.expect("")
    return response, model


class _Parser:
    """Recursive descent. Powers bind tightest and to the right, then signs, products and sums."""

    def __init__(self, formula: str) -> None:
        self._formula = formula
        found = ((match.lastgroup or "", match) for match in _TOKEN.finditer(formula))
        tokens = [_Token(kind, match[kind], match.start()) for kind, match in found]
        self._ahead = [_Token("sign", "", len(formula)), *reversed(tokens)]
        self._depth = 0

    def side(self) -> Side:
        self._tape, start = Tape(), self._ahead[-1].place
        result = self._sum()
        return Side(self._formula[start : self._ahead[-1].place].strip(), self._tape, result)

    def expect(self, *signs: str) -> None:
        if self._take(*signs) is None:
            self._refuse(f"'{signs[0]}'" if signs[0] else "an operator or the end")

    def _take(self, *signs: str) -> str | None:
        kind, text, _ = self._ahead[-1]
        return self._ahead.pop().text if kind == "sign" and text in signs else None

    def _refuse(self, wanted: str) -> NoReturn:
        _, text, place = self._ahead[-1]
        found = f"{text[:30]!r} after character {place}" if text else "its end"
        raise BadInput(
            f"problem.model needs {wanted}, but has {found}. A model looks like y ~ a + b*x^2."
        )

    def _sum(self) -> int:
        node = self._product()
        while sign := self._take(*_SUMS):
            node = self._tape.apply(_SUMS[sign], node, self._product())
        return node

    def _product(self) -> int:
        node = self._signed()
        while sign := self._take(*_PRODUCTS):
            node = self._tape.apply(_PRODUCTS[sign], node, self._signed())
        return node

    def _signed(self) -> int:
        self._depth += 1
        if self._depth > DEEPEST_FORMULA:
            raise BadInput(f"problem.model is nested more than {DEEPEST_FORMULA} deep.")
        if sign := self._take(*_SUMS):
            node = self._tape.apply(_SUMS[sign], self._tape.constant(0), self._signed())
        else:
            node = self._atom()
            if self._take("^", "**"):
                node = self._tape.apply(Op.POW, node, self._signed())
        self._depth -= 1
        return node

    def _atom(self) -> int:
        if self._take("("):
            node = self._sum()
            self.expect(")")
            return node
        if self._ahead[-1].kind == "sign":
            self._refuse("a number, a name or '('")
        kind, text, _ = self._ahead.pop()
        if kind == "number":
            return self._tape.constant(float(text))
        if kind == "name" and self._take("("):
            return self._call(text)
        if kind == "name" and text.startswith("__"):
            raise BadInput(f"problem.model is a formula, not Python: it cannot use {text[:30]}.")
        is_pi = (kind, text) == ("name", "pi")
        return self._tape.constant(math.pi) if is_pi else self._tape.name(text)

    def _call(self, name: str) -> int:
        if (op := _FUNCTIONS.get(name.lower())) is None:
            raise BadInput(
                f"problem.model calls {name[:30]}, which is not one of its functions. "
                + did_you_mean(name[:30], _FUNCTIONS)
            )
        arguments = [self._sum()]
        if op in (Op.POW, Op.MIN, Op.MAX):
            self.expect(",")
            arguments.append(self._sum())
        self.expect(")")
        return self._tape.apply(op, *arguments)
