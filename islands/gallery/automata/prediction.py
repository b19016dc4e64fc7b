"""`problem=automaton`: a finite-state machine that predicts each next symbol of a sequence."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le

from islands.core.calls import Call
from islands.core.jit import kernel
from islands.core.types import Floats, Genomes
from islands.errors import BadInput
from islands.gallery.automata.space import NEXT, OUTPUT, START, TABLE, Automata
from islands.problems.problem import KernelProblem, Milestone, NewFigure

LONGEST_SEQUENCE, MOST_SYMBOLS, MOST_DRAWN = 100_000, 256, 80


class Automaton(KernelProblem):
    """The share of wrong predictions.

    A cycle is read `states + 1` times. Two of those rounds then start in the same state, so a
    machine that has made no error by the end will never make one.
    """

    space: Automata

    def __init__(
        self, sequence: str, cyclic: bool, states: Annotated[int, Ge(1), Le(1000)]
    ) -> None:
        alphabet = "".join(sorted(set(sequence)))
        if not (2 <= len(alphabet) <= MOST_SYMBOLS and len(sequence) <= LONGEST_SEQUENCE):
            raise BadInput(
                f"problem.sequence needs 2 to {MOST_SYMBOLS} different symbols, and at most "
                f"{LONGEST_SEQUENCE:,} in all."
            )
        self.space, self._rounds = Automata(alphabet, states), states + 1 if cyclic else 1
        self._symbols = np.array(list(map(alphabet.index, sequence + sequence[0] * cyclic)))

    @property
    def call(self) -> Call:
        return Call(_error_shares, (self._symbols, self._rounds, len(self.space.alphabet)))

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:
        machine, figure = self.space.decode(milestones[-1].genome), new_figure("automaton")
        figure.set_size_inches(6.5, 6.5)
        axes = figure.subplots()
        spots = np.exp(1j * (np.pi - 2 * np.pi * np.arange(len(machine)) / len(machine)))
        labels: dict[tuple[int, int], list[str]] = {}
        for state, answers in enumerate(machine.values()):
            for symbol, (output, to) in answers.items():
                labels.setdefault((state, to), []).append(f"{symbol}/{output}")
        centred: Any = {"ha": "center", "va": "center"}
        for (state, to), own in list(labels.items())[:MOST_DRAWN]:
            a, b, bend = spots[state], spots[to], 0.15
            if state == to:
                a, b, bend = 1.06 * a * np.exp(-0.06j), 1.06 * a * np.exp(0.06j), 1.8
            gap, colour = 16 * (state != to), f"C{self.space.alphabet.index(own[0][0]) % 10}"
            arrow = {"arrowstyle": "-|>", "connectionstyle": f"arc3,rad={bend}", "color": colour}
            arrow |= {"shrinkA": gap, "shrinkB": gap}  # type: ignore[dict-item]
            axes.annotate("", (b.real, b.imag), (a.real, a.imag), arrowprops=arrow)
            at = (a + b) / 2 - 0.5j * bend * (b - a) * (1 if state != to else 1.6)
            box = {"fc": "white", "ec": "none", "pad": 1}
            axes.text(at.real, at.imag, " ".join(own), color=colour, bbox=box, **centred)
        colours = ["gold"] + ["white"] * (len(spots) - 1)
        axes.scatter(spots.real, spots.imag, 800, colours, edgecolors="black", zorder=4)
        for state, spot in enumerate(spots):
            axes.text(spot.real, spot.imag, str(state), zorder=5, **centred)
        axes.set(xlim=(-1.35, 1.35), ylim=(-1.35, 1.35), aspect="equal")
        axes.set_title(f"Read / predicted, from state 0: {milestones[-1].value:.1%} wrong")
        axes.set_axis_off()


@kernel
def _error_shares(genomes: Genomes, symbols: Genomes, rounds: int, alphabet: int) -> Floats:
    shares = np.empty(len(genomes))
    for i in range(len(genomes)):
        state, errors = np.int64(genomes[i, START]), 0
        for done in range(1, rounds + 1):
            first, before = state, errors
            for k in range(len(symbols) - 1):
                entry = TABLE + 2 * (state * alphabet + symbols[k])
                errors += genomes[i, entry + OUTPUT] != symbols[k + 1]
                state = np.int64(genomes[i, entry + NEXT])
            if state == first:  # every further round is the same
                errors += (errors - before) * (rounds - done)
                break
        shares[i] = errors / (rounds * (len(symbols) - 1))
    return shares
