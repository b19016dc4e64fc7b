"""Functions as polynomials. Unlike calls to libm they vectorise, and they are as exact to 1e-15."""

import math

import numpy as np

from islands.core.jit import fused_helper

LARGEST_ANGLE = 1e6
"""Beyond this, `sine` loses digits."""
# Each constant in two parts, the first so short that its multiples are exact.
_PI, _REST_OF_PI = 3.1415926534682512, 1.2154201013012384e-10
_LN2, _REST_OF_LN2 = 0.6931471803691238, 1.9082149292705877e-10
_SINE = tuple(
    (-1) ** k * math.pi ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(10, -1, -1)
)
_EXPONENTIAL = tuple(1 / math.factorial(k) for k in range(12, -1, -1))
_LOGARITHM = tuple(2 / (2 * k + 1) for k in range(9, -1, -1))
_ROOT_HALF_BITS, _TWO_TO_52_BITS = 0x3FE6A09E667F3BCD, 0x4330000000000000


@fused_helper
def _series(coefficients: tuple[float, ...], x: float) -> float:
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


@fused_helper
def sine_of_pi_times(r: float) -> float:
    """For r within a half of 0."""
    return _series(_SINE, r * r) * r


@fused_helper
def sine(x: float, lead: float) -> float:
    """sin(x + pi * lead), for a lead of 0 or a half."""
    turns = np.rint(x * (1 / math.pi) + lead)
    rest = x - (turns - lead) * _PI - (turns - lead) * _REST_OF_PI
    sign: float = 1 - 2 * (turns - 2 * np.floor(turns * 0.5))
    return sign * sine_of_pi_times(rest * (1 / math.pi))


@fused_helper
def exponential(x: float) -> float:
    power = np.rint(x * (1 / math.log(2)))
    bits = np.int64(np.float64(power + (1023 + 2.0**52)).view(np.int64) << 52)
    value = _series(_EXPONENTIAL, x - power * _LN2 - power * _REST_OF_LN2) * bits.view(np.float64)
    return math.inf if x > 709 else 0.0 if x < -708 else value


@fused_helper
def logarithm(x: float) -> float:
    bits = np.float64(x).view(np.int64)
    biased = np.int64(np.uint64(bits - _ROOT_HALF_BITS + (1023 << 52)) >> np.uint64(52))
    power = np.int64(biased | _TWO_TO_52_BITS).view(np.float64) - (1023 + 2.0**52)
    mantissa = np.int64(bits - (biased - 1023 << 52)).view(np.float64)
    ratio = float((mantissa - 1) / (mantissa + 1))
    value = ratio * _series(_LOGARITHM, ratio * ratio) + power * math.log(2)
    return float(value if 1e-307 < x < math.inf else math.nan)
