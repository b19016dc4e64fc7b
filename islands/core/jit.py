"""The decorators for compiled inner loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from islands.core.kernel_cache import keep_on_disk

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiler(**options: Any) -> Callable[[Function], Function]:
    return cast(Callable[[Function], Function], numba.njit(error_model="numpy", **options))


def _cached(function: Function, **options: Any) -> Function:
    compiled = _compiler(**options)(function)
    if compiled is not function:  # NUMBA_DISABLE_JIT leaves it as it is
        keep_on_disk(compiled)
    return compiled


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk."""
    return _cached(function)


def fused_kernel(function: Function) -> Function:
    """A kernel that may fuse a multiplication with an addition."""
    return _cached(function, fastmath={"contract"})


def summing_kernel(function: Function) -> Function:
    """A kernel that may reorder sums to vectorise them. NaN and infinity keep their meaning."""
    return _cached(function, fastmath={"reassoc"})


def fused_helper(function: Function) -> Function:
    return _compiler(_nrt=False, forceinline=True, fastmath={"contract"})(function)


def helper(function: Function) -> Function:
    """A small function for kernels to call. It allocates nothing, so it counts no references."""
    return _compiler(_nrt=False, forceinline=True)(function)
