"""Bracketed, context-sensitive L-systems, with their turtle's angle and their depth."""

import re
from typing import Any

import numpy as np

from islands.core.streams import numpy_generator
from islands.core.types import Genomes, Stream
from islands.errors import BadInput
from islands.gallery.lsystems.layout import LEFT, LETTER, RIGHT, RULES, SUCCESSOR
from islands.spaces.space import Space

OPEN, CLOSE = ord("["), ord("]")
HALF_TURN = 1800
"""Angles are in tenths of a degree."""
_RULE = re.compile(r"(?:([A-Z])<)?([A-Z])(?:>([A-Z]))?(?:->|=)(.*)")


class Grammars(Space):
    """Each of the `letters` has a rule, and `contexts` further rules come before those."""

    kind = "grammars"
    low, high = 0, HALF_TURN

    def __init__(
        self,
        axiom: str,
        letters: str,
        symbols: str,
        contexts: int,
        longest: int,
        deepest: int,
        headings: int,
    ) -> None:
        if not re.fullmatch(r"[A-Z]+", letters) or len(set(letters)) < len(letters):
            raise BadInput(f"The letters must be different capitals, not {letters!r:.60}.")
        if not re.fullmatch(r"[][A-Zf+&^\\/|-]{1,200}", symbols + axiom) or not _is_balanced(axiom):
            raise BadInput(
                "The symbols and the axiom may hold capitals, f + - & ^ \\ / | and paired brackets."
            )
        self.axiom, self._contexts = axiom, contexts
        self._symbols = "".join(dict.fromkeys(re.sub(r"[][]", "", letters + symbols)))
        self.has_branches, self.deepest, self.headings = "[" in symbols, deepest, headings
        self.shape = contexts + len(letters), SUCCESSOR + longest
        self.length = RULES + self.shape[0] * self.shape[1]
        self.codes, self.letter_codes = codes_of(self._symbols), codes_of(letters)

    def sample(self, count: int, stream: Stream) -> Genomes:
        rng, (rules, width) = numpy_generator(stream), self.shape
        chances = 1 + 2 * np.isin(self.codes, self.letter_codes)
        table = rng.choice(self.codes, (count, rules, width), p=chances / chances.sum())
        lengths = rng.integers(1, min(width - SUCCESSOR, 12) + 1, (count, rules, 1))
        places = np.arange(width) - SUCCESSOR
        if self.has_branches:  # one in each successor, if the two ends that are drawn differ
            a, b = np.sort(rng.integers(lengths, size=(2, count, rules, 1)), axis=0)
            table = np.where((b > a + 1) & (places == a), OPEN, table)
            table = np.where((b > a + 1) & (places == b), CLOSE, table)
        table *= places < lengths
        table[:, :, :SUCCESSOR] = rng.choice(self.letter_codes, (count, rules, SUCCESSOR))
        table[:, :, RIGHT] *= rng.random((count, rules)) < 0.5
        table[:, self._contexts :, [LEFT, RIGHT]] = 0
        table[:, self._contexts :, LETTER] = self.letter_codes
        angles = np.rint(2 * HALF_TURN / rng.choice([3, 4, 4, 5, 6, 8, 10, 12, 16, 20], count))
        depths = rng.integers(1, min(self.deepest, 4) + 1, count)
        headings = rng.integers(self.headings, size=count)
        columns = angles, depths, headings, table.reshape(count, -1)
        return np.column_stack(columns).astype(np.int16)

    def decode(self, genome: Genomes) -> dict[str, Any]:
        rules = [
            f"{chr(left)} < " * bool(left) + chr(letter) + f" > {chr(right)}" * bool(right)
            + " -> " + "".join(map(chr, filter(None, successor)))
            for left, letter, right, *successor in genome[RULES:].reshape(self.shape).tolist()
        ]  # fmt: skip
        angle, depth, heading = genome[:RULES].tolist()
        solution = {"axiom": self.axiom, "rules": rules, "angle": angle / 10, "depth": depth}
        return solution | ({"heading": 90 * heading} if self.headings > 1 else {})

    def encode(self, solution: Any) -> Genomes:
        table = np.zeros(self.shape, np.int16)
        try:
            for row, text in zip(table, solution["rules"], strict=True):
                *context, successor = _RULE.fullmatch(text.replace(" ", "")).groups("\0")  # type: ignore[union-attr]
                if set(successor) - set(self._symbols + "[]") or not _is_balanced(successor):
                    raise ValueError
                row[: SUCCESSOR + len(successor)] = codes_of("".join(context) + successor)
            angle = range(HALF_TURN + 1).index(round(10 * solution["angle"]))
            depth = range(1, self.deepest + 1).index(solution["depth"]) + 1
            heading = range(0, 90 * self.headings, 90).index(solution.get("heading", 0))
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            raise BadInput(
                f"{solution!r:.200} must have an `angle` of 0 to 180, a `depth` of 1 to "
                f"{self.deepest}, and {len(table)} `rules` such as 'F -> F[+F]', each with at most "
                f"{self.shape[1] - SUCCESSOR} of {self._symbols} and paired brackets."
            ) from None
        return np.array([angle, depth, heading, *table.ravel()], np.int16)


def codes_of(text: str) -> Genomes:
    return np.array(list(map(ord, text)), np.int16)


def _is_balanced(word: str) -> bool:
    depths = np.cumsum([0, *((symbol == "[") - (symbol == "]") for symbol in word)])
    return bool(depths.min() == depths[-1] == 0)
