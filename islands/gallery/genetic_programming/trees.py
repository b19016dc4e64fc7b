"""A genome is its nodes in prefix order, padded with zeros, and then each node's constant."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from annotated_types import Ge, Le

from islands.core.jit import helper, kernel
from islands.core.padded import filled
from islands.core.streams import below, normal, uniform
from islands.core.types import Floats, Indices, Stream
from islands.errors import BadInput
from islands.gallery.genetic_programming.notation import CONSTANT, Node, Notation, Primitive
from islands.spaces.box import FAR
from islands.spaces.space import Space

MOST_NODES = 500
Size = Annotated[int, Ge(1), Le(MOST_NODES)]
FIRST_DEPTHS, EARLY_LEAF = 5, 0.25
_NEVER = 10**9


class Grammar(NamedTuple):
    """Tables by a node's code, which is 1 + its primitive's place."""

    arities: Indices
    results: Indices
    arguments: Indices
    least: Indices
    """The size of the smallest tree with this root."""
    weights: Floats
    least_of_type: Indices
    constant: int


class Trees(Space):
    """Trees of at most `size` nodes, in which every argument has the type that it should."""

    kind = "expression trees"
    low, high = -FAR, FAR
    uncounted_refining: ClassVar[str | None] = None
    """For reports: the work that `refine` does outside the budget of evaluations, if any."""

    def __init__(self, primitives: Sequence[Primitive], root: str, size: int) -> None:
        self.primitives, self.size, self.length = list(primitives), size, 2 * size
        self.notation, self._root = Notation(self.primitives), root
        self.grammar = _grammar(self.primitives, root)
        if self.grammar.least_of_type[0] > size:
            raise BadInput(f"These primitives make no tree of type {root} within {size} nodes.")

    def sample(self, count: int, stream: Stream) -> Floats:
        return _sample(count, self.size, self.grammar, stream)

    def refine(self, genomes: Floats, stream: Stream) -> None:
        """Fit the constants in place, if the space can. The first row is the best tree."""

    def nodes(self, genome: Floats) -> list[Node]:
        pairs = zip(*genome.reshape(2, -1).tolist(), strict=True)
        return [Node(self.primitives[int(code) - 1], constant) for code, constant in pairs if code]

    def decode(self, genome: Floats) -> str:
        return self.notation.write(self.nodes(genome))

    def encode(self, solution: Any) -> Floats:
        return self.genome_of(self.notation.read(solution))

    def genome_of(self, nodes: Sequence[Node]) -> Floats:
        if len(nodes) > self.size:
            raise BadInput(f"A tree has at most {self.size} nodes, not {len(nodes)}.")
        genome, wanted = np.zeros((2, self.size)), [self._root]
        for place, (primitive, constant) in enumerate(nodes):
            if primitive.result != (kind := wanted.pop()):
                raise BadInput(f"{primitive.name or constant} is where a {kind} should be.")
            wanted += reversed(primitive.arguments)
            genome[:, place] = self.primitives.index(primitive) + 1, constant
        return genome.ravel()


def _grammar(primitives: list[Primitive], root: str) -> Grammar:
    named = [root, *(kind for p in primitives for kind in (p.result, *p.arguments))]
    types = {kind: number for number, kind in enumerate(dict.fromkeys(named))}
    least_of = dict.fromkeys(types, _NEVER)
    for _ in range(len(types) + 1):
        least = [1 + sum(least_of[kind] for kind in p.arguments) for p in primitives]
        for primitive, size in zip(primitives, least, strict=True):
            least_of[primitive.result] = min(least_of[primitive.result], size)
    for primitive in primitives:
        for kind in primitive.arguments:
            if least_of[kind] == _NEVER:
                raise BadInput(f"{primitive.name} takes a {kind}, which no primitive can give.")
    arities = [0, *(len(primitive.arguments) for primitive in primitives)]
    arguments = np.zeros((len(arities), max(arities) + 1), np.int64)
    for row, primitive in zip(arguments[1:], primitives, strict=True):
        row[: len(primitive.arguments)] = [types[kind] for kind in primitive.arguments]
    return Grammar(
        np.array(arities),
        np.array([-1, *(types[primitive.result] for primitive in primitives)]),
        arguments,
        np.array([_NEVER, *least]),
        np.array([0.0, *(primitive.weight for primitive in primitives)]),
        np.array(list(least_of.values())),
        next((code for code, p in enumerate(primitives, 1) if p.name == CONSTANT), -1),
    )


@helper
def subtree_end(codes: Floats, start: int, arities: Indices) -> int:
    missing, end = 1, start
    while missing:
        missing, end = missing + arities[int(codes[end])] - 1, end + 1
    return end


@helper
def _pick(grammar: Grammar, kind: int, smallest: int, largest: int, stream: Stream) -> int:
    """A random code of a type whose smallest tree is within those sizes, or 0."""
    total = 0.0
    for lap in range(2):
        for code in range(1, len(grammar.results)):
            if grammar.results[code] == kind and smallest <= grammar.least[code] <= largest:
                total += -grammar.weights[code] if lap else grammar.weights[code]
                if total < 0:
                    return code
        total *= uniform(stream)
    return 0


@kernel
def grow(tree: Floats, kind: int, room: int, depth: int, grammar: Grammar, stream: Stream) -> int:
    """Write a random tree into an empty one, as (codes, constants). Returns its size."""
    pending, top = np.empty((room + 1, 2), np.int64), 1
    pending[0, 0], pending[0, 1] = kind, 0
    count, reserved = 0, grammar.least_of_type[kind]
    while top:
        top -= 1
        own, level = pending[top, 0], pending[top, 1]
        least, code = grammar.least_of_type[own], 0
        reserved -= least
        if level < depth and (level == 0 or uniform(stream) >= EARLY_LEAF):
            code = _pick(grammar, own, least + 1, room - count - reserved, stream)
        while code == 0:
            code = _pick(grammar, own, least, least, stream)
        tree[0, count] = code
        tree[1, count] = np.rint(200 * normal(stream)) / 100 if code == grammar.constant else 0.0
        count += 1
        for k in range(grammar.arities[code] - 1, -1, -1):
            pending[top, 0], pending[top, 1] = grammar.arguments[code, k], level + 1
            reserved, top = reserved + grammar.least_of_type[pending[top, 0]], top + 1
    return count


@kernel
def _sample(count: int, size: int, grammar: Grammar, stream: Stream) -> Floats:
    trees = np.zeros((count, 2, size))
    for i in range(count):
        grow(trees[i], size - size, size, 1 + below(stream, FIRST_DEPTHS), grammar, stream)
    return trees.reshape(count, 2 * size)


@kernel
def sizes(genomes: Floats) -> Indices:
    return np.array([filled(genomes[i, : genomes.shape[1] // 2]) for i in range(len(genomes))])
