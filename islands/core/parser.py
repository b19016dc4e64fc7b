"""The parser of fitted models and of evolved trees. A formula is never run as Python."""

import re
from collections.abc import Callable
from typing import NoReturn, TypeVar

from islands.errors import BadInput

Node = TypeVar("Node")
Make = Callable[[str, str, list[Node]], Node]
"""Makes a node from its kind, text and arguments. The kinds are "call" and those of the tokens."""
_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)|(?P<name>[^\W\d][\w.]*)"
    r"""|(?P<quoted>`[^`]+`|'(?:[^'\\]|\\.)+'|"(?:[^"\\]|\\.)+")|(?P<sign>\*\*|\S)|(?P<end>\Z))"""
)
_PRECEDENCE = {"<": 1, "+": 2, "-": 2, "*": 3, "/": 3}


class Parser:
    """Precedence climbing. Powers bind tightest and to the right, and then come unary signs."""

    def __init__(self, text: str, subject: str, longest: int, deepest: int) -> None:
        """Every refusal starts with `subject`."""
        if len(text) > longest:
            raise BadInput(f"{subject} is longer than {longest:,} characters.")
        self._subject, self._deepest = subject, deepest
        self._tokens = _TOKEN.finditer(text)
        self.ahead = next(self._tokens)

    def expression(self, make: Make[Node], depth: int = 1, least: int = 1) -> Node:
        """Read on while the operators have at least that precedence."""
        node = self._operand(make, depth)
        while (precedence := _PRECEDENCE.get(sign := self.ahead["sign"], 0)) >= least:
            self._take(sign)
            node = make("sign", sign, [node, self.expression(make, depth, precedence + 1)])
        return node

    def expect(self, *signs: str) -> None:
        """Pass one of the signs. With none, the text must end here."""
        if not (self._take(*signs) if signs else self.ahead.lastgroup == "end"):
            self._refuse(f"'{signs[0]}'" if signs else "an operator or the end")

    def _take(self, *signs: str) -> str | None:
        if (sign := self.ahead["sign"]) not in signs:
            return None
        self.ahead = next(self._tokens)
        return sign

    def _refuse(self, wanted: str) -> NoReturn:
        text = self.ahead[0].strip()
        found = f"{text[:30]!r} after character {self.ahead.start()}" if text else "its end"
        raise BadInput(f"{self._subject} needs {wanted}, but has {found}.")

    def _operand(self, make: Make[Node], depth: int) -> Node:
        if depth > self._deepest:
            raise BadInput(f"{self._subject} is nested more than {self._deepest} deep.")
        if sign := self._take("+", "-"):
            return make("sign", sign, [self._operand(make, depth + 1)])
        kind, text = self.ahead.lastgroup or "", self.ahead[0].strip()
        if self._take("("):  # a tuple has the sign ","
            items = self._items(make, depth + 1)
            node = items[0] if len(items) == 1 else make("sign", ",", items)
        elif kind in ("sign", "end"):
            self._refuse("a number, a name or '('")
        else:
            self.ahead = next(self._tokens)
            is_call = kind == "name" and self._take("(")
            arguments = self._items(make, depth + 1) if is_call else []
            node = make("call" if is_call else kind, text, arguments)
        is_power = self._take("^", "**")
        return make("sign", "^", [node, self._operand(make, depth + 1)]) if is_power else node

    def _items(self, make: Make[Node], depth: int) -> list[Node]:
        items = [] if self.ahead["sign"] == ")" else [self.expression(make, depth)]
        while self._take(","):
            items.append(self.expression(make, depth))
        self.expect(")")
        return items
