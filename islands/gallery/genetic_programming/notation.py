"""Trees as text, in the syntax that Python and sympy share. Text is parsed, and never run."""

import ast
import functools
import keyword
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from islands.core.parser import Parser
from islands.errors import BadInput
from islands.spaces.box import FAR

CONSTANT = ""
"""The name of the primitive whose nodes each hold a number."""
LONGEST_TEXT, DEEPEST_TEXT = 100_000, 200
_SUM, _PRODUCT, _POWER, _ATOM = range(1, 5)
_INFIX = {"less": " < ", "add": " + ", "sub": " - ", "mul": "*", "div": "/"}
_BINDINGS = {"less": 0, "add": _SUM, "sub": _SUM, "mul": _PRODUCT, "div": _PRODUCT}
_SPELLINGS = {"abs": "Abs", "and": "And", "not": "Not", "min": "Min", "max": "Max"}
_Term = tuple[str, str, list["_Term"]]


class Primitive(NamedTuple):
    name: str
    arguments: tuple[str, ...]
    """Their types."""
    result: str
    weight: float = 1.0
    """How often it is drawn, among those that fit."""
    is_input: bool = False


class Node(NamedTuple):
    primitive: Primitive
    constant: float = 0.0


@functools.cache
def _reserved() -> set[str]:
    """The names that sympy would read as something other than a symbol."""
    return {*keyword.kwlist, *Path(__file__).with_name("reserved.txt").read_text().split()}


class Notation:
    def __init__(self, primitives: Sequence[Primitive]) -> None:
        self._by_name = {(p.name, len(p.arguments)): p for p in primitives}
        self._functions = {p.name for p in primitives if p.arguments}
        if len(self._by_name) < len(primitives):
            raise BadInput("Two of the primitives or inputs have the same name.")

    def write(self, nodes: Sequence[Node]) -> str:
        stack: list[tuple[str, int]] = []
        for node in reversed(nodes):
            stack.append(self._written(node, [stack.pop() for _ in node.primitive.arguments]))
        return stack[0][0]

    def read(self, text: Any, leniently: bool = False) -> list[Node]:
        """With `leniently`, + - * / and < are accepted even if they are not primitives."""
        try:
            if not isinstance(text, str):
                raise ValueError("It is not text.")
            parser = Parser(text, "It", LONGEST_TEXT, DEEPEST_TEXT)
            tree: _Term = parser.expression(lambda *term: term)
            parser.expect()
            return list(self._nodes(tree, leniently))
        except (RecursionError, SyntaxError, ValueError) as error:
            raise BadInput(f"{text!r:.100} is not a tree of this problem. {error}") from None

    def _written(self, node: Node, parts: list[tuple[str, int]]) -> tuple[str, int]:
        """The text, and how tightly it binds."""

        def part(place: int, least: int) -> str:
            text, binding = parts[place]
            return text if binding >= least else f"({text})"

        name, texts = node.primitive.name, [text for text, _ in parts]
        if name == CONSTANT:
            digits = repr(node.constant + 0.0).removesuffix(".0")
            return digits, _ATOM if node.constant >= 0 else _PRODUCT
        if node.primitive.is_input:
            is_plain = name.isascii() and name.isidentifier() and name not in self._functions
            return name if is_plain and name not in _reserved() else f"Symbol({name!r})", _ATOM
        if name in ("add", "sub") and parts[1][1] == _PRODUCT and texts[1][:1] == "-":
            other = "sub" if name == "add" else "add"
            if other in self._functions:
                return f"{part(0, _SUM)}{_INFIX[other]}{texts[1][1:]}", _SUM
        if name in _INFIX:
            sign, binding = _INFIX[name], _BINDINGS[name]
            return f"{part(0, binding)}{sign}{part(1, binding + 1)}", binding
        if name == "square":
            return f"{part(0, _ATOM)}**2", _POWER
        if name == "if":
            return f"Piecewise(({texts[1]}, {texts[0]}), ({texts[2]}, True))", _ATOM
        return f"{_SPELLINGS.get(name, name)}({', '.join(texts)})" if texts else name, _ATOM

    def _nodes(self, tree: _Term, leniently: bool) -> Iterator[Node]:
        name, branches, constant = _parts(tree)
        primitive = self._by_name.get((name, len(branches)))
        if primitive is None and leniently and name in _INFIX:
            primitive = Primitive(name, ("number", "number"), "number")
        if primitive is None or not abs(constant) <= FAR:
            raise ValueError(f"It has no {name[:60] or 'such constant'} of arity {len(branches)}.")
        yield Node(primitive, constant)
        for branch in branches:
            yield from self._nodes(branch, leniently)


def _parts(tree: _Term) -> tuple[str, list[_Term], float]:
    """The name of the root's primitive, its branches and its constant."""
    match tree:
        case "number", digits, _:
            return CONSTANT, [], float(digits)
        case "sign", "-", [("number", digits, _)]:
            return CONSTANT, [], 0 - float(digits)
        case "call", "Symbol", [("quoted", quoted, _)]:
            return ast.literal_eval(quoted), [], 0
        case "sign", "^", [base, ("number", digits, _)] if float(digits) == 2:
            return "square", [base], 0
        case "call", "Piecewise", [(_, ",", [a, test]), (_, ",", [b, (_, "True", [])])]:
            return "if", [test, a, b], 0
    _, text, branches = tree
    names = {spelling.strip(): name for name, spelling in (_INFIX | _SPELLINGS).items()}
    return names.get(text, text) if branches else text, branches, 0
