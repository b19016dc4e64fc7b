"""`problem=plant` and `problem=ecosystem`: plants in three dimensions, alone and in a crowd."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from islands.core.streams import numpy_generator
from islands.core.types import Floats, Genomes, NonNegative, Scores
from islands.gallery.lsystems import light as ledger
from islands.gallery.lsystems.drawing import draw_plants
from islands.gallery.lsystems.inference import Cap, Contexts
from islands.gallery.lsystems.space import DEPTH, Grammars, codes_of
from islands.gallery.lsystems.turtle import System, grow
from islands.problems.problem import CompiledProblem, Milestone, NewFigure, spread

LONGEST_SUCCESSOR, DEEPEST, OPEN_FIELD = 20, 8, 128
LIGHT_PER_BLOSSOM = 3


class Plant(CompiledProblem):
    """Light, plus blossoms, less material, each by its weight.

    A blossom counts as far as it is in the sun, and only while the leaves can feed it.
    """

    maximize = True
    space: Grammars

    def __init__(
        self,
        light: NonNegative = 1,
        blossoms: NonNegative = 1.5,
        material: NonNegative = 1,
        contexts: Contexts = 0,
        cap: Cap = 1500,
    ) -> None:
        self.space = Grammars("FA", "AC", "FLB+-&^\\/[]", contexts, LONGEST_SUCCESSOR, DEEPEST, 1)
        self._system = System(codes_of(self.space.axiom), self.space.shape, cap)
        self._weights = light, blossoms, material

    def evaluate(self, genomes: Genomes) -> Floats:
        return self._values(self._alone(genomes))

    def metrics(self, genomes: Genomes, scores: Scores) -> dict[str, float]:
        names = ("light_alone", "blossoms_alone", "material", "height", "leaves")
        return dict(zip(names, np.median(self._alone(genomes), axis=0).tolist(), strict=True))

    def marks(self, genome: Genomes) -> Floats:
        return grow(genome, self._system)

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:
        figure, shown = new_figure("plant"), spread(milestones, 3)
        figure.set_size_inches(10, 3.2)
        titles = [f"generation {milestone.generation:,}" for milestone in shown]
        draw_plants(figure.subplots(), [self.marks(own.genome) for own in shown], titles)
        genome = shown[-1].genome.copy()
        final = self.marks(genome)
        for depth in range(1, genome[DEPTH] + 1):
            genome[DEPTH], frame = depth, new_figure(f"growth#{depth}")
            frame.set_size_inches(4, 4)
            draw_plants(frame.subplots(), [self.marks(genome)], [""], room_for=final)

    def _alone(self, genomes: Genomes) -> Floats:
        spots = np.full((len(genomes), 2), 0.37)
        return ledger.accounts(genomes, self._system, spots, OPEN_FIELD, False)

    def _values(self, accounts: Floats) -> Floats:
        light, material = accounts[:, ledger.LIGHT], accounts[:, ledger.MATERIAL]
        fed = np.minimum(accounts[:, ledger.BLOSSOMS], light / LIGHT_PER_BLOSSOM)
        return self._weights[0] * light + self._weights[1] * fed - self._weights[2] * material


class Ecosystem(Plant):
    """An island's plants grow on one field, `spacing` apart, in new places in every generation."""

    changes, batch = True, None

    def __init__(
        self,
        spacing: Annotated[int, Ge(1), Le(100)] = 6,
        light: NonNegative = 1,
        blossoms: NonNegative = 1.5,
        material: NonNegative = 1,
        contexts: Contexts = 0,
        cap: Cap = 1500,
    ) -> None:
        super().__init__(light, blossoms, material, contexts, cap)
        self._spacing = spacing

    def evaluate(self, genomes: Genomes) -> Floats:
        _, _, _, company, first = self.occasion
        company = genomes if company is None else company
        across, rng = math.isqrt(len(company) - 1) + 1, numpy_generator(self.occasion.stream())
        plots = np.column_stack(np.divmod(rng.permutation(across**2)[: len(company)], across))
        spots = self._spacing * plots + rng.random(plots.shape)
        accounts = ledger.accounts(company, self._system, spots, across * self._spacing, True)
        return self._values(accounts[first : first + len(genomes)])
