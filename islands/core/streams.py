"""Random streams whose whole state is a small array.

The generator is SFC64, and draws what numpy's does. Handing a numpy `Generator` to a kernel costs
more than a generation of a cheap problem, so kernels take the bare state.
"""

import math

import numpy as np
from numpy.typing import NDArray

from islands.core.jit import helper, kernel
from islands.core.types import Stream

COIN_SIDES = 65536
_DRAWS_PER_KEY = 4096


def spawn(seed: int, *path: int) -> Stream:
    """The stream at a path below a seed. Different paths give independent streams."""
    generator = np.random.SFC64(np.random.SeedSequence(seed, spawn_key=path))
    return np.array(generator.state["state"]["state"], dtype=np.uint64)


def numpy_generator(stream: Stream) -> np.random.Generator:
    """A numpy generator seeded from the stream, for code that is not a kernel."""
    return np.random.default_rng(words(stream, 2))


@helper
def _step(
    a: np.uint64, b: np.uint64, c: np.uint64, counter: np.uint64
) -> tuple[np.uint64, np.uint64, np.uint64, np.uint64, np.uint64]:
    drawn = a + b + counter
    rotated = (c << np.uint64(24)) | (c >> np.uint64(40))
    shifted_b, shifted_c = b >> np.uint64(11), c << np.uint64(3)
    return drawn, b ^ shifted_b, c + shifted_c, rotated + drawn, counter + np.uint64(1)


@helper
def word(stream: Stream) -> np.uint64:
    """64 random bits."""
    drawn, stream[0], stream[1], stream[2], stream[3] = _step(
        stream[0], stream[1], stream[2], stream[3]
    )
    return drawn


@kernel
def words(stream: Stream, count: int) -> NDArray[np.uint64]:
    """Many words at once, with the state held in registers."""
    drawn = np.empty(count, np.uint64)
    a, b, c, counter = stream[0], stream[1], stream[2], stream[3]
    for i in range(count):
        drawn[i], a, b, c, counter = _step(a, b, c, counter)
    stream[0], stream[1], stream[2], stream[3] = a, b, c, counter
    return drawn


@kernel
def half_words(stream: Stream, count: int) -> NDArray[np.uint32]:
    """Many draws of 32 bits. Hashing a counter under a fresh key vectorises, and SFC64 does not."""
    drawn = np.empty(count, np.uint32)
    for start in range(0, count, _DRAWS_PER_KEY):
        key, block = word(stream), drawn[start : start + _DRAWS_PER_KEY]
        first, second = np.uint32(key), np.uint32(key >> np.uint64(32))
        for i in range(len(block)):
            x = _stirred(np.uint32(first + np.uint32(i)), 17, 0xED5AD4BB)
            x = _stirred(_stirred(np.uint32(x + second), 11, 0xAC4C1B51), 15, 0x31848BAB)
            block[i] = _stirred(x, 14, 1)
    return drawn


@helper
def _stirred(x: np.uint32, shift: int, factor: int) -> np.uint32:
    """A round of Wellons's triple32 hash."""
    return np.uint32(np.uint32(x ^ (x >> np.uint32(shift))) * np.uint32(factor))


@helper
def scaled(draw: np.uint32, limit: int) -> int:
    """A half word as an integer in [0, limit)."""
    return int(np.int64(draw) * limit >> 32)


@kernel
def coins(stream: Stream, rows: int, columns: int) -> NDArray[np.uint16]:
    """A table of draws below `COIN_SIDES`, for a decision per gene."""
    cells = rows * columns
    return half_words(stream, (cells + 1) // 2).view(np.uint16)[:cells].reshape(rows, columns)


@helper
def uniform(stream: Stream) -> float:
    """A float in [0, 1)."""
    return float(np.int64(word(stream) >> np.uint64(11))) * 2.0**-53


@helper
def below(stream: Stream, limit: int) -> int:
    """An integer in [0, limit)."""
    return int(uniform(stream) * limit)


_LAYERS, _TAIL, _LAYER_AREA = 256, 3.6541528853610088, 0.004928673233974655


def _layer_edges() -> NDArray[np.float64]:
    """The half widths of rectangles of equal area that cover the bell curve, widest first."""
    edges = [_LAYER_AREA / math.exp(-(_TAIL**2) / 2), _TAIL]
    while len(edges) < _LAYERS:
        height = _LAYER_AREA / edges[-1] + math.exp(-(edges[-1] ** 2) / 2)
        edges.append(math.sqrt(-2 * math.log(height)))
    return np.array([*edges, 0.0])


_EDGES = _layer_edges()
_HEIGHTS = np.exp(-(_EDGES**2) / 2)


@helper
def normal(stream: Stream) -> float:
    """A standard normal, by Marsaglia and Tsang's ziggurat."""
    while True:
        bits = word(stream)
        layer = bits & np.uint64(_LAYERS - 1)
        above = layer + np.uint64(1)
        x: float = float(np.int64(bits) >> 11) * 2.0**-52 * _EDGES[layer]
        if abs(x) < _EDGES[above]:
            return x
        while layer == 0:
            beyond = -math.log(1.0 - uniform(stream)) / _TAIL
            if -2.0 * math.log(1.0 - uniform(stream)) > beyond * beyond:
                return math.copysign(_TAIL + beyond, x)
        height = _HEIGHTS[layer] + uniform(stream) * (_HEIGHTS[above] - _HEIGHTS[layer])
        if height < math.exp(-x * x / 2):
            return x


@kernel
def sites(stream: Stream, total: int, rate: float) -> NDArray[np.int64]:
    """The places below `total` that are hit, each with probability `rate`.

    The gaps between hits are geometric, so the cost follows the hits and not the total.
    """
    hits = np.empty(total, np.int64)
    count = 0
    if rate > 0.0:
        gap_scale = 1.0 / math.log1p(-rate) if rate < 1.0 else 0.0
        place = -1.0
        while True:
            place += 1.0 + np.floor(math.log(1.0 - uniform(stream)) * gap_scale)
            if not place < total:
                break
            hits[count] = int(place)
            count += 1
    return hits[:count]


@kernel
def distinct(stream: Stream, total: int, count: int) -> NDArray[np.int64]:
    """`count` different integers below `total`, in random order."""
    pool = np.empty(total, np.int64)
    for i in range(total):
        pool[i] = i
    for i in range(count):
        other = i + below(stream, total - i)
        pool[i], pool[other] = pool[other], pool[i]
    return pool[:count]
