import math
from dataclasses import dataclass

import numpy as np

from islands.algorithms.algorithm import Algorithm
from islands.algorithms.eax.breeding import breed
from islands.algorithms.eax.two_opt import nearest_first, two_opt
from islands.algorithms.record import note_record
from islands.algorithms.state import State
from islands.core.evaluations import Evaluations
from islands.core.types import Count, Genomes
from islands.errors import BadInput
from islands.spaces.tours import Tours, lengths

POLISHING, SINGLE_CYCLES, BLOCKS = range(3)
CITIES_POLISHED_AT_ONCE = 20_000
MOST_POLISHED_FROM_RANDOM = 5_000
"""That takes quadratic time. On few cities, nearest-neighbour tours would be too much alike."""


@dataclass(frozen=True)
class EdgeAssembly(Algorithm):
    """Random tours are polished by 2-opt, bred with single AB-cycles, and then with blocks of them.

    Then all starts again. The tours are kept in the memory, since an early migrant would take over
    the population. The best known tour joins them for the last stage.
    """

    spaces, dry_run_population = (Tours,), 2
    children: Count
    patience: Count

    def check(self, space: Tours, population: int) -> None:
        if population < 2:
            raise BadInput("algorithm=eax needs a population of at least 2.")

    def uncounted_work(self, space: Tours) -> str:
        return "trial children and 2-opt moves"

    def begin(self, state: State[Tours]) -> None:
        state.memory |= {"tours": state.genomes.copy(), "row": 0, "age": 0}
        self._enter(POLISHING, state)

    def ask(self, state: State[Tours]) -> Genomes:
        memory, metric, neighbours = state.memory, state.space.metric, state.space.neighbours
        if memory["stalled"] >= self.patience + memory["age"] // 10:
            self._move_on(state)
        tours: Genomes = memory["tours"]
        if memory["stage"] == POLISHING:
            tours = tours[memory["row"] :][: 1 + CITIES_POLISHED_AT_ONCE // state.space.length]
            for tour in tours:
                if state.space.length > MOST_POLISHED_FROM_RANDOM:  # but a good initial tour stays
                    both = np.stack([tour, nearest_first(tour, neighbours)])
                    tour[:] = both[lengths(both, metric).argmin()]
                two_opt(tour, metric, neighbours)
            return tours.copy()
        own, in_blocks = lengths(tours, metric), memory["stage"] == BLOCKS
        changed = breed(tours, own, self.children, in_blocks, (metric, neighbours), state.stream)
        shortest, memory["age"] = float(own.min()), memory["age"] + 1
        memory["stalled"] += 1 if changed else 1 + self.patience // 5
        if shortest < memory["shortest"]:
            memory |= {"shortest": shortest, "stalled": 0}
        return tours.copy()

    def tell(self, state: State[Tours], batch: Evaluations) -> None:
        note_record(state)
        memory = state.memory
        rows = slice(memory["row"], memory["row"] + len(batch.genomes))
        state.genomes[rows], state.scores[rows] = batch.genomes, batch.scores
        memory["row"] = rows.stop % len(state.genomes)
        if memory["stage"] == POLISHING and memory["row"] == 0:
            self._enter(SINGLE_CYCLES, state)

    def metrics(self, state: State[Tours]) -> dict[str, float]:
        return {"stage": state.memory["stage"]}

    def _enter(self, stage: int, state: State[Tours]) -> None:
        state.memory |= {"stage": stage, "stalled": 0, "shortest": math.inf}

    def _move_on(self, state: State[Tours]) -> None:
        memory = state.memory
        if memory["stage"] == SINGLE_CYCLES:
            note_record(state)
            longest = lengths(memory["tours"], state.space.metric).argmax()
            memory["tours"][longest] = memory["record"][0]
            self._enter(BLOCKS, state)
        else:
            memory |= {"tours": state.sample(len(state.genomes)), "age": 0}
            self._enter(POLISHING, state)
