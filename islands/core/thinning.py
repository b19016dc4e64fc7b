"""Which points of a long curve to keep, decided without seeing the rest of it."""

from typing import Any

import numpy as np


def is_kept(steps: Any, bits: int) -> Any:
    """True for steps of at most `bits` significant bits: the first ones, then ever sparser.

    Takes an integer or an array of them.
    """
    length = steps.bit_length() if isinstance(steps, int) else np.frexp(steps)[1].astype(np.int64)
    dropped = (length - bits) * (length > bits)
    return steps >> dropped << dropped == steps
