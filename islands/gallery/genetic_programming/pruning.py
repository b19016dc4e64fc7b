"""A shorter tree with the same error, for people to read."""

from collections.abc import Iterator

import numpy as np

from islands.core.streams import spawn
from islands.core.types import Floats
from islands.gallery.genetic_programming.constants import DIGITS, fit_constants, scaled_errors
from islands.gallery.genetic_programming.evaluation import outputs
from islands.gallery.genetic_programming.formulas import Formulas
from islands.gallery.genetic_programming.trees import subtree_end
from islands.problems.fitting.losses import Data

SAME, TRIED_ROWS = 1e-10, 200


def pruned(genome: Floats, space: Formulas, data: Data) -> Floats:
    table = space.op_table()
    sample = Data(data.columns[:, :TRIED_ROWS].copy(), data.response[:TRIED_ROWS].copy())

    def error(tree: Floats, on: Data) -> float:
        return float(scaled_errors(tree[None], table, on)[0, 0])

    def keeps_error(tree: Floats) -> bool:
        if not errors[0]:  # an exact fit may have a shorter form with other constants
            for _ in range(2):
                fit_constants(tree[None], space.grammar.constant, table, sample, stream)
        pairs = zip((sample, data), errors, strict=True)
        return all(abs(error(tree, on) - old) <= SAME * old for on, old in pairs)

    errors, stream = (error(genome, sample), error(genome, data)), spawn(0)
    while (shorter := next(filter(keeps_error, _shorter(genome, space, sample)), None)) is not None:
        genome = shorter
    return genome


def _shorter(genome: Floats, space: Formulas, data: Data) -> Iterator[Floats]:
    """The tree with one subtree replaced: by its typical value, or by one of its own parts."""

    def padded(*parts: Floats) -> Floats:
        nodes = np.concatenate(parts, axis=1)
        return np.concatenate([nodes, np.zeros((2, space.size - nodes.shape[1]))], axis=1).ravel()

    tree, grammar = genome.reshape(2, -1), space.grammar
    tree = tree[:, tree[0] > 0].copy()
    ends = [subtree_end(tree[0], at, grammar.arities) for at in range(tree.shape[1])]
    kinds = grammar.results[tree[0].astype(int)]
    for at, end in enumerate(ends):
        pieces = [tree[:, k : ends[k]] for k in range(at + 1, end) if kinds[k] == kinds[at]]
        if end > at + 1 and kinds[at] == kinds[0]:
            values = outputs(padded(tree[:, at:end]), space.op_table(), data.columns)
            typical = float(f"{np.sort(values)[values.size // 2]:.{DIGITS}g}")
            pieces += [np.array([[grammar.constant], [typical]])] * (abs(typical) < 1e100)
        for piece in sorted(pieces, key=lambda piece: piece.shape[1]):
            yield padded(tree[:, :at], piece, tree[:, end:])
