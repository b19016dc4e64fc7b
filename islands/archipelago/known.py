"""Points whose values the user has given. An island answers them without an evaluation."""

import zlib

import numpy as np

from islands.core.evaluations import Evaluations
from islands.core.streams import distinct
from islands.core.types import Genomes, Indices, Stream
from islands.spaces.space import Space


class KnownPoints:
    def __init__(self, space: Space, batch: Evaluations) -> None:
        self.batch, self._space = batch, space
        self._rows = {key: row for row, key in enumerate(self._keys(batch.genomes))}
        self.checksum = zlib.crc32(batch.genomes.tobytes())
        """It varies the random streams, which would otherwise repeat those of an earlier run."""

    def starting_points(self, count: int, stream: Stream) -> Genomes:
        """Half are the best. The rest are drawn from the others, so that the islands differ."""
        order = self.batch.ranking(int(np.sum(~self.batch.failed)))
        best, others = np.split(order, [(count + 1) // 2])
        drawn = distinct(stream, len(others), min(count - len(best), len(others)))
        return self.batch[np.concatenate([best, others[drawn]])].genomes

    def rows_of(self, genomes: Genomes) -> Indices:
        """Each genome's row in `batch`, or -1."""
        return np.array([self._rows.get(key, -1) for key in self._keys(genomes)], np.int64)

    def completed(self, genomes: Genomes, unknown: Evaluations | None) -> Evaluations:
        """The whole batch, from the evaluations of those of its genomes that are not known."""
        rows = self.rows_of(genomes)
        is_known = rows >= 0
        parts = [self.batch.take(rows[is_known]), *([unknown] if unknown else [])]
        places = np.concatenate([np.flatnonzero(is_known), np.flatnonzero(~is_known)])
        whole = Evaluations.joined(parts).take(np.argsort(places))
        whole.genomes = genomes.copy()
        return whole

    def _keys(self, genomes: Genomes) -> list[str]:
        """A key for each solution, since many genomes stand for the same integers and choices."""
        columns = self._space.table(genomes).values()
        lists = (own.tolist() if isinstance(own, np.ndarray) else own for own in columns)
        return list(map(repr, zip(*lists, strict=True)))
