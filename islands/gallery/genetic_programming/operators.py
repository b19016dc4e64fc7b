"""Crossover and mutations that keep a tree well typed and within its size."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from islands.core.calls import Call
from islands.core.jit import helper, kernel
from islands.core.padded import filled, splice
from islands.core.streams import below, normal, uniform
from islands.core.types import Floats, Indices, Probability, Stream
from islands.gallery.genetic_programming.trees import Grammar, Trees, grow, subtree_end
from islands.operators.crossover import first_parents
from islands.operators.operator import Hyperparameter, KernelCrossover, KernelMutation
from islands.spaces.box import FAR

MOVES = ("crossover", "subtree", "point", "hoist")
CROSSOVER, SUBTREE, POINT, HOIST = range(4)
NEW_DEPTHS = 4


@dataclass(frozen=True)
class SubtreeCrossover(KernelCrossover):
    """Replaces a subtree with one of the same type from the second parent."""

    spaces = (Trees,)
    rate: Probability

    def call(self, space: Trees) -> Call:
        return Call(_cross, (self.rate, space.grammar))


@dataclass(frozen=True)
class _TreeMutation(KernelMutation):
    """`rate` is each tree's chance."""

    spaces = (Trees,)
    move: ClassVar[int]
    rate: Probability

    def hyperparameters(self, space: Trees) -> dict[str, Hyperparameter]:
        return {"rate": Hyperparameter(self.rate or 0.01, 0.01, 1.0)}

    def call(self, space: Trees) -> Call:
        return Call(_mutate, (self.rate, self.move, space.grammar))


class Subtree(_TreeMutation):
    """Replaces a subtree with a random one, which half of the time has the old one as a branch."""

    move = SUBTREE


class Point(_TreeMutation):
    """Replaces a node with another of the same types, or changes a constant's value."""

    move = POINT


class Hoist(_TreeMutation):
    """Replaces a subtree with one of its own subtrees."""

    move = HOIST


@helper
def _node_of(
    codes: Floats, start: int, stop: int, kind: int, grammar: Grammar, stream: Stream
) -> int:
    """A random node of a type from `start` to `stop`, or -1."""
    for _ in range(4 * (stop - start)):
        node = start + below(stream, stop - start)
        if grammar.results[int(codes[node])] == kind:
            return node
    return -1


@kernel
def _graft(tree: Floats, at: int, donor: Floats, start: int, arities: Indices) -> bool:
    """Replace a subtree with a donor's, if it fits."""
    count, end = filled(tree[0]), subtree_end(tree[0], at, arities)
    stop, fits = subtree_end(donor[0], start, arities), False
    for part in range(2):
        fits = splice(tree[part], count, at, end, donor[part, start:stop])
    return fits


@helper
def _point(tree: Floats, at: int, grammar: Grammar, stream: Stream) -> None:
    old, alike = int(tree[0, at]), 0
    if old == grammar.constant and uniform(stream) < 0.5:
        moved = tree[1, at] + normal(stream) * (0.01 + abs(tree[1, at]) * uniform(stream))
        tree[1, at] = min(max(np.rint(moved * 1e4) / 1e4, -FAR), FAR)
        return
    for code in range(1, len(grammar.results)):
        is_alike = grammar.results[code] == grammar.results[old] and code != old
        is_alike &= grammar.arities[code] == grammar.arities[old]
        for k in range(grammar.arities[old]):
            is_alike &= grammar.arguments[code, k] == grammar.arguments[old, k]
        alike += is_alike
        if is_alike and below(stream, alike) == 0:
            tree[0, at], tree[1, at] = code, 1.0 * (code == grammar.constant)


@kernel
def vary(genome: Floats, mate: Floats, move: int, grammar: Grammar, stream: Stream) -> None:
    tree, arities = genome.reshape(2, -1), grammar.arities
    count = filled(tree[0])
    for _ in range(8):  # the move may be impossible at the node that is drawn
        at = below(stream, count)
        kind, end = grammar.results[int(tree[0, at])], subtree_end(tree[0], at, arities)
        if move == POINT:
            _point(tree, at, grammar, stream)
            return
        if move == SUBTREE:
            donor, start, keeps_old = np.zeros(tree.shape), 0, uniform(stream) < 0.5
            room = tree.shape[1] - count + end - at
            depth = 1 + below(stream, 2) if keeps_old else below(stream, NEW_DEPTHS)
            size = grow(donor, kind, room, depth, grammar, stream)
            branch = _node_of(donor[0], 1, size, kind, grammar, stream)
            if keeps_old and branch > 0:
                _graft(donor, branch, tree, at, arities)
        elif move == HOIST:
            donor, start = tree.copy(), _node_of(tree[0], at + 1, end, kind, grammar, stream)
        else:
            donor = mate.reshape(2, -1)
            start = _node_of(donor[0], 0, filled(donor[0]), kind, grammar, stream)
        if start >= 0 and _graft(tree, at, donor, start, arities):
            return


@kernel
def offspring(
    genomes: Floats, rows: Indices, moves: Indices, grammar: Grammar, stream: Stream
) -> Floats:
    """A child of each pair of rows, by its move. With a move of -1 it is a copy."""
    children = first_parents(genomes, rows, 2)
    for i in range(len(children)):
        if moves[i] >= 0:
            vary(children[i], genomes[rows[2 * i + 1]], moves[i], grammar, stream)
    return children


@kernel
def _cross(genomes: Floats, rows: Indices, stream: Stream, rate: float, grammar: Grammar) -> Floats:
    moves = np.array([CROSSOVER if uniform(stream) < rate else -1 for _ in range(len(rows) // 2)])
    return offspring(genomes, rows, moves, grammar, stream)


@kernel
def _mutate(genomes: Floats, stream: Stream, rate: float, move: int, grammar: Grammar) -> None:
    for i in range(len(genomes)):
        if uniform(stream) < rate:
            vary(genomes[i], genomes[i], move, grammar, stream)
