import math
from dataclasses import dataclass

import numpy as np

from islands.algorithms.algorithm import Algorithm, Population
from islands.algorithms.eax.breeding import breed
from islands.algorithms.eax.two_opt import nearest_first, two_opt
from islands.algorithms.record import note_record
from islands.core.types import Count, Genomes, Scores, Stream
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

    def begin(self, population: Population, space: Tours, stream: Stream, horizon: int) -> None:
        population.memory |= {"tours": population.genomes.copy(), "row": 0, "age": 0}
        self._enter(POLISHING, population)

    def ask(self, population: Population, space: Tours, stream: Stream) -> Genomes:
        memory = population.memory
        if memory["stalled"] >= self.patience + memory["age"] // 10:
            self._move_on(population, space, stream)
        tours: Genomes = memory["tours"]
        if memory["stage"] == POLISHING:
            tours = tours[memory["row"] :][: 1 + CITIES_POLISHED_AT_ONCE // space.length]
            for tour in tours:
                if space.length > MOST_POLISHED_FROM_RANDOM:  # but a good initial tour stays
                    both = np.stack([tour, nearest_first(tour, space.neighbours)])
                    tour[:] = both[lengths(both, space.metric).argmin()]
                two_opt(tour, space.metric, space.neighbours)
            return tours.copy()
        own, in_blocks = lengths(tours, space.metric), memory["stage"] == BLOCKS
        changed = breed(
            tours, own, self.children, in_blocks, space.metric, space.neighbours, stream
        )
        shortest, memory["age"] = float(own.min()), memory["age"] + 1
        memory["stalled"] += 1 if changed else 1 + self.patience // 5
        if shortest < memory["shortest"]:
            memory |= {"shortest": shortest, "stalled": 0}
        return tours.copy()

    def tell(self, population: Population, genomes: Genomes, scores: Scores) -> None:
        note_record(population)
        memory = population.memory
        rows = slice(memory["row"], memory["row"] + len(genomes))
        population.genomes[rows], population.scores[rows] = genomes, scores
        memory["row"] = rows.stop % len(population.genomes)
        if memory["stage"] == POLISHING and memory["row"] == 0:
            self._enter(SINGLE_CYCLES, population)

    def metrics(self, population: Population) -> dict[str, float]:
        return {"stage": population.memory["stage"]}

    def _enter(self, stage: int, population: Population) -> None:
        population.memory |= {"stage": stage, "stalled": 0, "shortest": math.inf}

    def _move_on(self, population: Population, space: Tours, stream: Stream) -> None:
        memory = population.memory
        if memory["stage"] == SINGLE_CYCLES:
            note_record(population)
            memory["tours"][lengths(memory["tours"], space.metric).argmax()] = memory["record"][0]
            self._enter(BLOCKS, population)
        else:
            memory |= {"tours": space.sample(len(population.genomes), stream), "age": 0}
            self._enter(POLISHING, population)
