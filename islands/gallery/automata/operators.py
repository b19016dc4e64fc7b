"""Mutation of finite-state machines."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Le

from islands.core.calls import Call
from islands.core.jit import helper, kernel
from islands.core.streams import below, uniform
from islands.core.types import Genomes, Stream
from islands.gallery.automata.space import COUNT, NEXT, OUTPUT, START, TABLE, Automata
from islands.operators.operator import Hyperparameter, KernelMutation

ADD, DELETE, TRANSITION, CHANGE_OUTPUT, CHANGE_START = range(5)


@dataclass(frozen=True)
class MachineMutation(KernelMutation):
    """Fogel's five mutations, each as likely, one or more times: `changes` on average."""

    spaces = (Automata,)
    changes: Annotated[float, Ge(1), Le(1000)]

    def hyperparameters(self, space: Automata) -> dict[str, Hyperparameter]:
        return {"changes": Hyperparameter(self.changes, 1.0, 20.0)}

    def call(self, space: Automata) -> Call:
        return Call(_mutate, (1 / self.changes, space.shape))


@helper
def _delete(genome: Genomes, table: Genomes, gone: int, stream: Stream) -> None:
    """Renumber the last state as `gone`, and redirect the transitions into `gone` at random."""
    genome[COUNT] = last = genome[COUNT] - 1
    for symbol in range(table.shape[1]):
        for part in range(2):
            table[gone, symbol, part] = table[last, symbol, part]
            table[last, symbol, part] = 0
    for place in range(START, TABLE + 2 * last * table.shape[1]):
        if place == START or (place - TABLE) % 2 == NEXT:
            if genome[place] == gone:
                genome[place] = below(stream, last)
            elif genome[place] == last:
                genome[place] = gone


@helper
def change(genome: Genomes, table: Genomes, kind: int, stream: Stream) -> None:
    (most, symbols, _), count = table.shape, genome[COUNT]
    state, symbol = below(stream, count), below(stream, symbols)
    if kind == ADD and count < most:
        # The new state copies one transition's target, and becomes that transition's target.
        for each in range(symbols):
            for part in range(2):
                table[count, each, part] = table[table[state, symbol, NEXT], each, part]
        table[state, symbol, NEXT], genome[COUNT] = count, count + 1
    elif kind == DELETE and count > 1:
        _delete(genome, table, state, stream)
    elif kind == CHANGE_OUTPUT:
        table[state, symbol, OUTPUT] += 1 + below(stream, symbols - 1)
        table[state, symbol, OUTPUT] %= symbols
    elif kind == CHANGE_START:
        genome[START] = state
    else:
        table[state, symbol, NEXT] = below(stream, count)


@kernel
def _mutate(genomes: Genomes, stream: Stream, stopping: float, shape: tuple[int, int, int]) -> None:
    for i in range(len(genomes)):
        table, goes_on = genomes[i, TABLE:].reshape(shape), True
        while goes_on:
            change(genomes[i], table, below(stream, 5), stream)
            goes_on = uniform(stream) >= stopping
