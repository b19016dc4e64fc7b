"""Linear algebra on small arrays, where a call to BLAS would cost more than the work."""

from islands.core.jit import summing_kernel
from islands.core.types import Floats


@summing_kernel
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
