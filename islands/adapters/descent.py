"""One run of a library: the plain record that a checkpoint holds, and the live run it drives."""

import zlib
from collections.abc import Callable

import numpy as np

from islands.adapters.library_thread import Evaluate, LibraryThread
from islands.adapters.objective import Objective
from islands.adapters.results import Counts, results_of
from islands.core.evaluations import Evaluations
from islands.core.types import Floats, Genomes, Plain
from islands.spaces.box import Box

Search = Callable[[Objective, int], None]


class Diverged(Exception):
    """The library did not ask for the points whose results are in the log."""


def new_descent(start: Floats, result: Floats, counts: Counts, seed: int) -> Plain:
    """The first `told` rows of `log` are results, and those of `checksums` identify the points."""
    return {
        "start": start.copy(),
        "result": result.copy(),
        "counts": counts,
        "seed": seed,
        "told": 0,
        "log": np.zeros((0, len(result))),
        "checksums": np.zeros(0, np.uint32),
    }


def add_to_log(descent: Plain, batch: Evaluations) -> None:
    rows = slice(descent["told"], descent["told"] + len(batch))
    if rows.stop > len(descent["log"]):  # doubling keeps the cost per row constant
        for name in ("log", "checksums"):
            old = descent[name]
            descent[name] = np.zeros((max(2 * len(old), rows.stop), *old.shape[1:]), old.dtype)
            descent[name][: len(old)] = old
    descent["log"][rows] = results_of(batch, descent["counts"])
    descent["checksums"][rows] = _checksums(batch.genomes)
    descent["told"] = rows.stop


class LiveDescent:
    """The library at work. It is told only what is in the log, so a replay is no special case."""

    def __init__(self, descent: Plain, space: Box, search: Search) -> None:
        def run(evaluate: Evaluate) -> None:
            start, result, counts = descent["start"], descent["result"], descent["counts"]
            objective = Objective(space, start, result, counts, evaluate)
            objective.run(lambda own: search(own, descent["seed"]))

        self._descent, self._told = descent, 0
        self._thread = LibraryThread(run)

    def request(self) -> Genomes | None:
        """The first points that the log has no results for, or None if the library has ended."""
        descent, thread = self._descent, self._thread
        while self._told < descent["told"]:
            if thread.request is None:
                raise Diverged
            rows = slice(self._told, min(self._told + len(thread.request), descent["told"]))
            if _checksums(thread.request) != descent["checksums"][rows].tolist():
                thread.close()
                raise Diverged
            self._told = rows.stop
            thread.answer(descent["log"][rows])
        return None if thread.request is None else thread.request.copy()


def _checksums(genomes: Genomes) -> list[int]:
    return [zlib.crc32(genome.tobytes()) for genome in genomes]
