"""`problem=plant` and `problem=ecosystem`: plants in three dimensions, alone and in a crowd."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from islands.core.streams import numpy_generator
from islands.core.types import Floats, Genomes, NonNegative, Scores
from islands.gallery.lsystems.drawing import draw_plants
from islands.gallery.lsystems.inference import Cap, Contexts
from islands.gallery.lsystems.layout import DEPTH
from islands.gallery.lsystems.light import BLOSSOMS, LIGHT, MATERIAL, measures
from islands.gallery.lsystems.space import Grammars, codes_of
from islands.gallery.lsystems.turtle import System, grow
from islands.problems.problem import CompiledProblem, Milestone, NewFigure, spread

LONGEST_SUCCESSOR, DEEPEST, OPEN_FIELD = 20, 8, 128
LIGHT_PER_BLOSSOM = 3


@dataclass(eq=False, kw_only=True)
class Plant(CompiledProblem):
    """Light, plus blossoms, less material, each by its weight.

    A blossom counts by the share of suns that reach it, up to one for each 3 units of light.
    """

    maximize = True
    light: NonNegative = 1
    blossoms: NonNegative = 1.5
    material: NonNegative = 1
    contexts: Contexts = 0
    cap: Cap = 1500

    def __post_init__(self) -> None:
        symbols = "FLB+-&^\\/[]"
        self.space = Grammars("FA", "AC", symbols, self.contexts, LONGEST_SUCCESSOR, DEEPEST, 1)
        self._system = System(codes_of(self.space.axiom), self.space.shape, self.cap)

    def evaluate(self, genomes: Genomes) -> Floats:
        return self._values(self._alone(genomes))

    def metrics(self, genomes: Genomes, scores: Scores) -> dict[str, float]:
        names = ("light_alone", "blossoms_alone", "material", "height", "leaves")
        return dict(zip(names, np.median(self._alone(genomes), axis=0).tolist(), strict=True))

    def parts(self, genome: Genomes) -> Floats:
        return grow(genome, self._system)

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:
        figure, shown = new_figure("plant"), spread(milestones, 3)
        figure.set_size_inches(10, 3.2)
        titles = [f"generation {milestone.generation:,}" for milestone in shown]
        draw_plants(figure.subplots(), [self.parts(own.genome) for own in shown], titles)
        genome = shown[-1].genome.copy()
        final = self.parts(genome)
        for depth in range(1, genome[DEPTH] + 1):
            genome[DEPTH], frame = depth, new_figure(f"growth#{depth}")
            frame.set_size_inches(4, 4)
            draw_plants(frame.subplots(), [self.parts(genome)], [""], room_for=final)

    def _alone(self, genomes: Genomes) -> Floats:
        spots = np.full((len(genomes), 2), 0.37)
        return measures(genomes, self._system, spots, OPEN_FIELD, False)

    def _values(self, measured: Floats) -> Floats:
        light, material = measured[:, LIGHT], measured[:, MATERIAL]
        fed = np.minimum(measured[:, BLOSSOMS], light / LIGHT_PER_BLOSSOM)
        return self.light * light + self.blossoms * fed - self.material * material


@dataclass(eq=False)
class Ecosystem(Plant):
    """An island's plants grow on one field, `spacing` apart, in new places in every generation."""

    changes, batch = True, None
    spacing: Annotated[int, Ge(1), Le(100)] = 6

    def evaluate(self, genomes: Genomes) -> Floats:
        _, _, _, company, first = self.occasion
        company = genomes if company is None else company
        across, rng = math.isqrt(len(company) - 1) + 1, numpy_generator(self.occasion.stream())
        plots = np.column_stack(np.divmod(rng.permutation(across**2)[: len(company)], across))
        spots = self.spacing * plots + rng.random(plots.shape)
        measured = measures(company, self._system, spots, across * self.spacing, True)
        return self._values(measured[first : first + len(genomes)])
