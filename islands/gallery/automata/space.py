"""Finite-state machines that output a symbol for each symbol that they read."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from islands.core.streams import numpy_generator
from islands.core.types import Genomes, Stream
from islands.errors import BadInput
from islands.spaces.space import Space

COUNT, START, TABLE = range(3)
NEXT, OUTPUT = range(2)


class Automata(Space):
    """A genome is the count of states, the start, and a table by state and symbol, padded."""

    kind = "automata"

    def __init__(self, alphabet: str, most_states: int) -> None:
        self.alphabet, self.shape = alphabet, (most_states, len(alphabet), 2)
        self.length = TABLE + 2 * most_states * len(alphabet)
        self.low, self.high = 0, max(self.shape)

    def sample(self, count: int, stream: Stream) -> Genomes:
        rng, (most, symbols, _) = numpy_generator(stream), self.shape
        states = rng.integers(1, most + 1, (count, 1, 1))
        parts = [rng.integers(top, size=(count, most, symbols)) for top in (states, symbols)]
        tables = np.stack(parts, axis=3)
        tables *= (np.arange(most)[:, None] < states)[..., None]
        starts = rng.integers(states.ravel())
        return np.column_stack([states.ravel(), starts, tables.reshape(count, -1)]).astype(np.int32)

    def decode(self, genome: Genomes) -> dict[str, Any]:
        """The states that can be reached, numbered from the start: symbol -> [output, next]."""
        table, reached = genome[TABLE:].reshape(self.shape).tolist(), [int(genome[START])]
        for state in reached:
            reached += dict.fromkeys(to for to, _ in table[state] if to not in reached)
        return {
            str(number): {
                symbol: [self.alphabet[output], reached.index(to)]
                for symbol, (to, output) in zip(self.alphabet, table[state], strict=True)
            }
            for number, state in enumerate(reached)
        }

    def encode(self, solution: Any) -> Genomes:
        table = np.zeros(self.shape, np.int32)
        try:
            states = {int(state): own for state, own in Mapping.items(solution)}
            for state in range(max(len(states), 1)):
                answers = {str(symbol): answer for symbol, answer in states[state].items()}
                for place, (output, to) in enumerate(answers[symbol] for symbol in self.alphabet):
                    table[state, place, NEXT] = range(len(states)).index(to)
                    table[state, place, OUTPUT] = self.alphabet.index(str(output))
        except (AttributeError, LookupError, TypeError, ValueError):
            raise BadInput(
                f"{solution!r:.100} must map up to {len(table)} states, from 0, to "
                "{symbol: [output, next state]}."
            ) from None
        return np.array([len(states), 0, *table.ravel()], np.int32)
