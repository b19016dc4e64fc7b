"""The random generator that algorithms, topologies and migration policies are given."""

import numpy as np

from islands.core.streams import spawn
from islands.core.types import Plain

_NUMPY_BRANCH = 2**32 - 1


class Rng(np.random.Generator):
    """A numpy generator, with a second, bare `stream` for compiled code and operators."""

    def __init__(self, seed: int, *path: int) -> None:
        seeds = np.random.SeedSequence(seed, spawn_key=(*path, _NUMPY_BRANCH))
        super().__init__(np.random.SFC64(seeds))
        self.stream = spawn(seed, *path)

    def save(self) -> Plain:
        return {"stream": self.stream.copy(), "numpy": self.bit_generator.state}

    def restore(self, saved: Plain) -> None:
        self.stream[:] = saved["stream"]
        self.bit_generator.state = saved.get("numpy", self.bit_generator.state)
