"""Sequences of changing length, in rows that are padded with zeros."""

from islands.core.jit import helper
from islands.core.types import Genomes


@helper
def filled(row: Genomes) -> int:
    low, high = 0, len(row)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if row[middle] else (low, middle)
    return low


@helper
def splice(row: Genomes, count: int, start: int, stop: int, piece: Genomes) -> bool:
    """Replace a stretch of the `count` items by a piece of another array, if it fits."""
    shift = len(piece) - (stop - start)
    if count + shift > len(row):
        return False
    for k in range(count - stop):
        place = count - 1 - k if shift > 0 else stop + k
        row[place + shift] = row[place]
    for place in range(count + shift, count):
        row[place] = 0
    for k in range(len(piece)):
        row[start + k] = piece[k]
    return True
