"""`problem=symbolic`: a formula that predicts one column of a table from the others."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from islands.core.types import Floats, Name, Stream
from islands.errors import BadInput, did_you_mean
from islands.gallery.genetic_programming.constants import fit_constants, scaled_errors
from islands.gallery.genetic_programming.drawing import draw_tree
from islands.gallery.genetic_programming.evaluation import outputs
from islands.gallery.genetic_programming.formulas import DEFAULT_PRIMITIVES, NUMBER, Formulas
from islands.gallery.genetic_programming.notation import CONSTANT, Node, Primitive
from islands.gallery.genetic_programming.pruning import pruned
from islands.gallery.genetic_programming.trees import Size
from islands.problems.fitting.losses import Data
from islands.problems.function import Code
from islands.problems.problem import CompiledProblem, Milestone, NewFigure

MOST_INPUTS, MOST_DRAWN, LARGEST_VALUE = 1000, 5000, 1e100


class ScaledFormulas(Formulas):
    """A tree f means `scale * f + shift`, with the scale and shift that fit the data best."""

    data: Data
    uncounted_refining = "the fitting of constants"

    def refine(self, genomes: Floats, stream: Stream) -> None:
        fit_constants(genomes, self.grammar.constant, self.op_table(), self.data, stream)

    def scaled_nodes(self, genome: Floats) -> list[Node]:
        def number(value: float) -> Node:
            return Node(Primitive(CONSTANT, (), NUMBER), value)

        def sign(name: str) -> Node:
            return Node(Primitive(name, (NUMBER, NUMBER), NUMBER))

        genome = _pruned(genome.tobytes(), self)
        _, scale, shift = scaled_errors(genome[None], self.op_table(), self.data)[:, 0].tolist()
        if not scale:
            return [number(shift)]
        nodes = [sign("mul"), number(scale)] * (scale != 1) + self.nodes(genome)
        return [sign("add"), *nodes, number(shift)] if shift else nodes

    def decode(self, genome: Floats) -> str:
        return self.notation.write(self.scaled_nodes(genome))

    def encode(self, solution: Any) -> Floats:
        nodes = self.notation.read(solution, leniently=True)
        names = [node.primitive.name for node in nodes]
        # The shift and the scale are not part of the tree.
        if names[0] in ("add", "sub") and names[-1] == CONSTANT and _is_one_tree(nodes[1:-1]):
            nodes, names = nodes[1:-1], names[1:-1]
        nodes = nodes[2:] if names[:2] == ["mul", CONSTANT] else nodes
        return self.genome_of(self.notation.read(self.notation.write(nodes)))


class Symbolic(CompiledProblem):
    """The mean squared error."""

    space: ScaledFormulas

    def __init__(
        self,
        data: Path,
        response: Name,
        inputs: list[Name] | None = None,
        primitives: list[Code] | None = None,
        size: Size = 40,
        decimal: Literal["point", "comma"] | None = None,
        sheet: Name | None = None,
    ) -> None:
        from islands.problems.tables.table import Table, rows_notice  # not needed on actors

        table = Table(data, [response, *(inputs or [])], sheet)
        places = table.places_of([response, *(inputs or [])])
        titles = list(filter(None, table.header))
        for name in [response, *(inputs or [])]:
            if name not in places:
                raise BadInput(f"{data} has no column {name}. {did_you_mean(name, titles)}")
        if inputs is None:
            others = set(table.numeric_titles()) - {table.header[places[response]]}
            places |= table.places_of(sorted(others, key=lambda title: (title.casefold(), title)))
        if response in (inputs or []) or not 1 < len(places) <= MOST_INPUTS + 1:
            raise BadInput(
                f"{data} must give 1 to {MOST_INPUTS:,} inputs: columns of numbers, other than "
                f"{response}."
            )
        try:
            _, values = table.numbers(list(places.values()), decimal)
        except BadInput as error:
            is_text = inputs is None and str(error).endswith("not a number.")
            hint = " Name the columns to use in problem.inputs." if is_text else ""
            raise BadInput(f"{error}{hint}") from None
        rows = np.flatnonzero(~np.isnan(values).any(axis=0))
        if len(rows) < 3 or abs(values[:, rows]).max() > LARGEST_VALUE:
            raise BadInput(f"{data} needs 3 or more complete rows, of numbers within 1e100.")
        # Shuffled, so that any run of rows is a fair sample.
        table_of = np.ascontiguousarray(values[:, np.random.default_rng(0).permutation(rows)])
        self._response, *names = places
        chosen = DEFAULT_PRIMITIVES if primitives is None else primitives
        self.space = ScaledFormulas(names, chosen, size)
        self.space.data = Data(table_of[1:], table_of[0])
        self.is_user_code = bool(self.space.own_code)
        sources = [code.rpartition(":")[0] for code in primitives or [] if isinstance(code, str)]
        self.files = (data, *(Path(source) for source in sources if source.endswith(".py")))
        used = rows_notice(len(rows), values.shape[1])
        self.notices = (f"inputs: {', '.join(names)}", used, *table.notices)

    def own_functions(self) -> Sequence[Any]:
        return self.space.own_code

    def evaluate(self, genomes: Floats) -> Floats:
        errors: Floats = scaled_errors(genomes, self.space.op_table(), self.space.data)[0]
        return errors

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:
        genome, space, figure = milestones[-1].genome, self.space, new_figure("formula")
        error, scale, shift = scaled_errors(genome[None], space.op_table(), space.data)[:, 0]
        columns = space.data.columns[:, :MOST_DRAWN].copy()
        observed = space.data.response[:MOST_DRAWN]
        predicted = shift + scale * np.nan_to_num(outputs(genome, space.op_table(), columns))
        figure.set_size_inches(10, 4.6)
        left, right = figure.subplots(1, 2, width_ratios=(3, 2))
        draw_tree(left, space.scaled_nodes(genome))
        right.axline((shift, shift), slope=1, color="grey", lw=0.8)
        right.scatter(predicted, observed, s=10)
        margin = 0.05 * np.ptp(observed)
        limits = observed.min() - margin - 1e-9, observed.max() + margin + 1e-9
        right.set(xlabel="predicted", ylabel=self._response[:60], xlim=limits, ylim=limits)
        right.set_title(f"mean squared error {error:.4g}")
        figure.suptitle(f"{self._response[:60]} = {space.decode(genome)[:300]}", size=10, wrap=True)


@functools.lru_cache(maxsize=32)
def _pruned(genes: bytes, space: ScaledFormulas) -> Floats:
    """Cached, since the display asks for the same trees many times."""
    return pruned(np.frombuffer(genes).copy(), space, space.data)


def _is_one_tree(nodes: Sequence[Node]) -> bool:
    missing = 1 + np.cumsum([len(node.primitive.arguments) - 1 for node in nodes])
    return bool(missing[-1] == 0 and missing[:-1].all())
