"""Trees of arithmetic over named inputs, with built-in primitives and the user's own."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numba
import numpy as np

from islands.core import own_code
from islands.core.interpreter import USER_SIGNATURE, Op
from islands.core.types import Floats
from islands.errors import BadInput, did_you_mean
from islands.gallery.genetic_programming.evaluation import OpTable, outputs
from islands.gallery.genetic_programming.notation import CONSTANT, Primitive
from islands.gallery.genetic_programming.trees import MOST_NODES, Trees
from islands.spaces.space import Points

NUMBER, TRUTH = "number", "truth"
DEFAULT_PRIMITIVES = ("add", "sub", "mul", "div", "square", "sqrt", "exp", "log", "sin", "cos")
_BUILT_IN = {
    primitive.name: primitive
    for primitive in (
        *(Primitive(name, (NUMBER, NUMBER), NUMBER, 3) for name in ("add", "sub", "mul", "div")),
        *(Primitive(name, (NUMBER,), NUMBER) for name in (*DEFAULT_PRIMITIVES[4:], "tanh", "abs")),
        *(Primitive(name, (NUMBER, NUMBER), NUMBER) for name in ("min", "max")),
        Primitive("less", (NUMBER, NUMBER), TRUTH, 3),
        Primitive("and", (TRUTH, TRUTH), TRUTH),
        Primitive("not", (TRUTH,), TRUTH),
        Primitive("if", (TRUTH, NUMBER, NUMBER), NUMBER),
    )
}
_OPS = {CONSTANT: Op.PARAMETER, "sub": Op.SUBTRACT, "mul": Op.MULTIPLY, "div": Op.DIVIDE}
_OPS |= {"exp": Op.FAST_EXP, "log": Op.FAST_LOG, "sin": Op.FAST_SIN, "cos": Op.FAST_COS}
_OPS |= {"square": Op.MULTIPLY}
"""The interpreter's operations, where they do not have the primitive's name."""
Function = Callable[..., Any]


class Formulas(Trees, Points):
    """Formulas of `inputs` and constants. The objective gets each as a `Formula`.

    A primitive is a built-in name, or a function of one to three numbers that numba can compile,
    or its FILE.py:NAME. The annotation `bool` marks an argument or a result as a truth.
    """

    identifying_key = "inputs"
    suggestions = MappingProxyType(
        {"algorithm": "gp", "crossover": "subtree", "mutation": "subtree"}
    )

    def __init__(
        self,
        inputs: Sequence[str],
        primitives: Sequence[str | Function] = DEFAULT_PRIMITIVES,
        size: int = 40,
    ) -> None:
        is_list = inputs and not isinstance(inputs, str)
        if not (is_list and all(isinstance(name, str) and name for name in inputs)):
            raise BadInput(f"The inputs must be a list of names, not {inputs!r:.100}.")
        if not (isinstance(size, int) and 1 <= size <= MOST_NODES):
            raise BadInput(f"A tree's size is 1 to {MOST_NODES} nodes, not {size!r}.")
        self.inputs, self._given = list(inputs), list(primitives)
        found = [_load(given) for given in primitives]
        self.own_code = tuple(given for given in found if not isinstance(given, Primitive))
        self._own = {_declared(function): function for function in self.own_code}
        leaves = [Primitive(name, (), NUMBER, 2 / len(inputs), is_input=True) for name in inputs]
        built_in = [given for given in found if isinstance(given, Primitive)]
        constant = Primitive(CONSTANT, (), NUMBER)
        super().__init__([*leaves, constant, *built_in, *self._own], NUMBER, size)
        self.op_table()  # refuses a primitive that cannot be compiled

    def as_plain(self) -> dict[str, Any]:
        return {"formulas": {"inputs": self.inputs, "primitives": self._given, "size": self.size}}

    def op_table(self) -> OpTable:
        """Not stored in the space, since the addresses in it are valid in one process only."""
        return _op_table(tuple(self.primitives), tuple(self._own.items()))

    def rows(self, genomes: Floats) -> list["Formula"]:
        table = self.op_table()
        return [Formula(self, table, genome) for genome in genomes.copy()]


@dataclass(frozen=True)
class Formula:
    _space: Formulas
    _op_table: OpTable
    _genome: Floats

    def __call__(self, *inputs: Any) -> Any:
        """Its values for numbers or arrays, in the order of the space's inputs."""
        if len(inputs) != len(self._space.inputs):
            raise TypeError(f"The formula takes {', '.join(self._space.inputs)}.")
        columns = np.array(np.broadcast_arrays(*inputs), np.float64, order="C")
        values = outputs(self._genome, self._op_table, columns.reshape(len(inputs), -1))
        return values.reshape(columns.shape[1:])[()]

    def __len__(self) -> int:
        return len(self._space.nodes(self._genome))

    def __str__(self) -> str:
        return self._space.decode(self._genome)


def _load(given: str | Function) -> Primitive | Function:
    if isinstance(given, str) and ":" not in given:
        if given not in _BUILT_IN:
            raise BadInput(f"There is no primitive {given}. {did_you_mean(given, _BUILT_IN)}")
        return _BUILT_IN[given]
    function = own_code.load("primitives", given) if isinstance(given, str) else given
    function = getattr(function, "py_func", function)
    if not inspect.isfunction(function):
        raise BadInput(f"The primitive {given!r:.100} is neither a name nor a Python function.")
    return function


def _declared(function: Function) -> Primitive:
    def kind(annotation: Any) -> str:
        return TRUTH if annotation in (bool, "bool") else NUMBER

    name, signature = function.__name__, inspect.signature(function)
    if not name.isidentifier() or name in _BUILT_IN or not 1 <= len(signature.parameters) <= 3:
        raise BadInput(f"The primitive {name} needs a name of its own, and one to three arguments.")
    arguments = tuple(kind(parameter.annotation) for parameter in signature.parameters.values())
    return Primitive(name, arguments, kind(signature.return_annotation))


@functools.cache
def _compiled(function: Function, arity: int) -> Any:
    own = numba.njit(error_model="numpy")(function)
    callers = [lambda a, b, c: own(a), lambda a, b, c: own(a, b), lambda a, b, c: own(a, b, c)]
    try:
        return numba.cfunc(USER_SIGNATURE)(callers[arity - 1])
    except numba.core.errors.NumbaError as error:
        reason = next(line for line in str(error).splitlines() if "mode pipeline" not in line)
        name = function.__name__
        raise BadInput(f"numba cannot compile the primitive {name}: {reason}") from None


@functools.lru_cache(maxsize=64)
def _op_table(
    primitives: tuple[Primitive, ...], own: tuple[tuple[Primitive, Function], ...]
) -> OpTable:
    rows, functions = [(0, 0, 0)], dict(own)
    for place, primitive in enumerate(primitives):
        name, arity = primitive.name, len(primitive.arguments)
        if primitive in functions:
            rows.append((Op.USER, arity, _compiled(functions[primitive], arity).address))
        else:
            op = Op.COLUMN if primitive.is_input else _OPS.get(name) or Op[name.upper()]
            rows.append((op, arity, place))
    return OpTable(*np.array(rows, np.int64).T.copy())
