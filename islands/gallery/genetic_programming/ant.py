"""`problem=ant`: Koza's artificial ant, on a grid that wraps. It starts facing east."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le

from islands.core.calls import Call
from islands.core.jit import kernel
from islands.core.padded import filled
from islands.core.types import CountOrZero, Floats, Genomes, Indices, Plain
from islands.errors import BadInput
from islands.gallery.genetic_programming.drawing import draw_tree
from islands.gallery.genetic_programming.notation import Primitive
from islands.gallery.genetic_programming.trees import Size, Trees, subtree_end
from islands.problems.problem import KernelProblem, Milestone, NewFigure

MOVE, LEFT, RIGHT, IF_FOOD = range(1, 5)
_ARITIES = {"move": 0, "left": 0, "right": 0, "if_food": 2, "do2": 2, "do3": 3}
SIDE, PELLETS = 32, 80
Cell = tuple[int, int]


class Ant(KernelProblem):
    """The pellets eaten. The program repeats until its moves and turns have used up the steps."""

    maximize = True
    space: Trees

    def __init__(
        self,
        data: Path | None = None,
        trail: CountOrZero | None = None,
        steps: Annotated[int, Ge(1), Le(10**6)] = 600,
        size: Size = 40,
    ) -> None:
        if data is not None and trail is not None:
            raise BadInput("Give problem.data or problem.trail, the seed of a made one; not both.")
        self._food, start = _generated(trail or 0) if data is None else _read(data)
        self._start, self._steps, self.files = start, steps, [data] if data else []
        primitives = [Primitive(name, ("act",) * arity, "act") for name, arity in _ARITIES.items()]
        self.space = Trees(primitives, "act", size)

    @classmethod
    def suggestions(cls, given: Callable[[str], Any]) -> Plain:
        data = given("data")
        is_file = isinstance(data, str | Path)
        return {"stop.target": int(_read(Path(data))[0].sum()) if is_file else PELLETS}

    @property
    def call(self) -> Call:
        arities = self.space.grammar.arities
        return Call(_pellets_eaten, (arities, self._food, self._start, self._steps))

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:
        (_, genome, eaten), figure = milestones[-1], new_figure("ant")
        path, food = np.zeros((self._steps, 2), np.int64), self._food.copy()
        _walk(genome, self.space.grammar.arities, food, int(food.sum()), self._start, path)
        path = np.vstack([self._start, path[path[:, 0] >= 0]]).astype(float)
        wraps = np.flatnonzero(abs(np.diff(path, axis=0)).sum(axis=1) > 1)
        figure.set_size_inches(10, 5)
        left, right = figure.subplots(1, 2)
        left.imshow(self._food + food, cmap="YlOrBr", vmin=0, vmax=2.6)
        left.plot(*np.insert(path, wraps + 1, np.nan, axis=0).T[::-1], color="#1d3557", lw=1.2)
        left.plot(*self._start[::-1], ">", color="#1d3557")
        left.set(xticks=[], yticks=[], title=f"{eaten:.0f} of {self._food.sum()} pellets")
        left.spines[:].set_visible(True)
        draw_tree(right, self.space.nodes(genome))


def _read(path: Path) -> tuple[Genomes, Cell]:
    from islands.gallery.shared.grid import read_grid

    cells = read_grid(path, marks="S")
    if len(starts := np.argwhere(cells == "S").tolist()) != 1:
        raise BadInput(f"{path} must have one S, where the ant starts, but it has {len(starts)}.")
    return (cells == "#").astype(np.uint8), (starts[0][0], starts[0][1])


def _generated(seed: int) -> tuple[Genomes, Cell]:
    """A trail of straight segments that do not touch, with more gaps towards its end."""
    rng = np.random.default_rng(seed)
    food, walked, heading = np.zeros((SIDE, SIDE), np.uint8), np.zeros(1, complex), -1j
    while food.sum() < PELLETS:
        ways = [(heading * turn, length) for turn in (1j, -1j) for length in range(3, 9)]
        for way, length in (ways[k] for k in rng.permutation(len(ways))):
            stretch = walked[-1] + way * np.arange(1, length + 1)
            parts = stretch.view(float)
            is_apart = (abs(stretch[1:, None] - walked[:-1]) >= 2).all()
            if is_apart and parts.min() >= 0 and parts.max() < SIDE:
                break
        else:  # a dead end
            food[:], walked, heading = 0, walked[:1], -1j
            continue
        for k, z in enumerate(stretch):
            is_gap = k % 3 > 0 and rng.random() < food.sum() / PELLETS
            food[int(z.imag), int(z.real)] = not is_gap and food.sum() < PELLETS
        walked, heading = np.append(walked, stretch), way
    return food, (0, 0)


@kernel
def _walk(
    genome: Floats, arities: Indices, food: Genomes, pellets: int, start: Cell, path: Indices
) -> int:
    """Eat from `food`. `path` gets the place after each step, and -1 once all is eaten."""
    count = filled(genome[: len(genome) // 2])
    # For an action, the node that comes after it; for a test, its branch without food.
    after, otherwise = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for node in range(count):
        branch, arity = node + 1, arities[int(genome[node])]
        for k in range(arity):
            otherwise[node], end = branch, subtree_end(genome, branch, arities)
            after[branch] = after[node] if genome[node] == IF_FOOD or k == arity - 1 else end
            branch = end
    (row, column), (rows, columns), down, across = start, food.shape, 0, 1
    node = eaten = 0
    for step in range(len(path)):
        if eaten == pellets:
            path[step, 0] = -1
            continue
        y, x = row + down, column + across
        y, x = rows - 1 if y < 0 else y * (y < rows), columns - 1 if x < 0 else x * (x < columns)
        while genome[node] >= IF_FOOD:
            node = otherwise[node] if genome[node] == IF_FOOD and not food[y, x] else node + 1
        if genome[node] == MOVE:
            row, column, eaten, food[y, x] = y, x, eaten + food[y, x], 0
        else:
            down, across = (-across, down) if genome[node] == LEFT else (across, -down)
        path[step, 0], path[step, 1], node = row, column, after[node]
    return eaten


@kernel
def _pellets_eaten(
    genomes: Floats, arities: Indices, food: Genomes, start: Cell, steps: int
) -> Floats:
    eaten, path = np.empty(len(genomes)), np.empty((steps, 2), np.int64)
    pellets = int(food.sum(dtype=np.int64))
    for i in range(len(genomes)):
        eaten[i] = _walk(genomes[i], arities, food.copy(), pellets, start, path)
    return eaten
