"""Plants' light and material. A leaf or a blossom shades one unit square from each sun."""

import math

import numpy as np

from islands.core.jit import kernel
from islands.core.types import Floats, Genomes
from islands.gallery.lsystems import turtle
from islands.gallery.lsystems.turtle import AT, BLOSSOM, CARRIER, KIND, LEAF, OTHER, STEM, System

LIGHT, BLOSSOMS, MATERIAL, HEIGHT, LEAVES = range(5)
_SUNS = np.array([(0, 0), (1, 0.3), (-0.3, 1), (-1, -0.3), (0.3, -1)], np.float64)
"""How far each one's rays go sideways for a unit of height."""
ORGAN, BARE_STEM = 0.15, 0.03
LOAD, LEVERAGE, WIND = 0.005, 0.012, 0.004
"""A stem's material for each organ that it carries: upright, more if level, and more per height."""


@kernel
def loads(parts: Floats) -> Floats:
    """How many leaves and blossoms each part carries, itself included."""
    carried = np.zeros(len(parts) + 1)
    for i in range(len(parts) - 1, -1, -1):
        carried[i] += parts[i, KIND] != STEM
        carried[int(parts[i, CARRIER])] += carried[i]
    return carried[:-1]


@kernel
def _measure_shape(parts: Floats, row: Floats) -> None:
    carried = loads(parts)
    for i in range(len(parts)):
        row[HEIGHT] = max(row[HEIGHT], parts[i, AT + 2])
        row[LEAVES] += parts[i, KIND] == LEAF
        if parts[i, KIND] == STEM:
            rise = parts[i, AT + 2] - parts[i, OTHER + 2]
            strain = LOAD + LEVERAGE * (1 - rise) + WIND * abs(parts[i, AT + 2])
            row[MATERIAL] += BARE_STEM + carried[i] * strain
        else:
            row[MATERIAL] += ORGAN


@kernel
def measures(genomes: Genomes, system: System, spots: Floats, side: int, together: bool) -> Floats:
    """A row for each plant, on a field that wraps: all `together`, or each alone."""
    rows = np.zeros((len(genomes), 5))
    plants = [turtle.grow(genomes[i], system) for i in range(len(genomes))]
    for i in range(len(plants)):
        _measure_shape(plants[i], rows[i])
    tops, group = np.zeros(side * side), len(plants) if together else 1
    for first in range(0, len(plants), group):
        for sun in _SUNS:
            share = 1 / len(_SUNS) / math.sqrt(1 + sun[0] ** 2 + sun[1] ** 2)
            for lap in range(2):  # find the highest part in each square, then give it the light
                for i in range(first, first + group):
                    parts = plants[i]
                    for m in range(len(parts)):
                        kind, z = parts[m, KIND], parts[m, AT + 2]
                        if kind == STEM or z <= 0:
                            continue
                        x = math.floor(spots[i, 0] + parts[m, AT] - z * sun[0]) % side
                        y = math.floor(spots[i, 1] + parts[m, AT + 1] - z * sun[1]) % side
                        square = y * side + x
                        if lap == 0:
                            tops[square] = max(tops[square], z)
                        elif tops[square] == z:
                            tops[square] = 0.0
                            normal = parts[m, OTHER:]
                            facing = normal[0] * sun[0] + normal[1] * sun[1] + normal[2]
                            rows[i, LIGHT] += (kind == LEAF) * abs(facing) * share
                            rows[i, BLOSSOMS] += (kind == BLOSSOM) / len(_SUNS)
    return rows
