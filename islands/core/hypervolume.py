"""The measure of a front. Objectives here are minimised."""

import numpy as np

from islands.core.types import Floats

MOST_EXACT = 5
"""The time for the exact volume grows exponentially with the objectives."""
MARGIN = 0.1


def hypervolume(points: Floats, reference: Floats) -> float:
    import moocore

    inside = points[(points < reference).all(axis=1)]
    if not len(inside):
        return 0.0
    if len(reference) <= MOST_EXACT:
        return float(moocore.hypervolume(inside, reference))
    return float(moocore.hv_approx(inside, reference, nsamples=16_384, method="DZ2019-HW"))


def reference_beyond(points: Floats) -> Floats:
    """The worst of each objective, with a margin so that the ends of a front count."""
    worst, spans = points.max(axis=0), np.ptp(points, axis=0)
    reference: Floats = worst + MARGIN * np.where(spans > 0, spans, np.maximum(abs(worst), 1))
    return reference


def compromise(points: Floats) -> int:
    """The row whose worst objective is best, with all on the same scale."""
    spans = np.ptp(points, axis=0)
    scaled = (points - points.min(axis=0)) / np.where(spans > 0, spans, 1)
    return int(np.lexsort((scaled.sum(axis=1), scaled.max(axis=1)))[0])
