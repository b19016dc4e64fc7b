"""The decorators for compiled inner loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiler(**options: Any) -> Callable[[Function], Function]:
    return cast(Callable[[Function], Function], numba.njit(error_model="numpy", **options))


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk."""
    return _compiler(cache=True)(function)


def fused_kernel(function: Function) -> Function:
    """A kernel that may fuse a multiplication with an addition."""
    return _compiler(cache=True, fastmath={"contract"})(function)


def summing_kernel(function: Function) -> Function:
    """A kernel that may reorder sums to vectorise them. NaN and infinity keep their meaning."""
    return _compiler(cache=True, fastmath={"reassoc"})(function)


def fused_helper(function: Function) -> Function:
    return _compiler(_nrt=False, forceinline=True, fastmath={"contract"})(function)


def helper(function: Function) -> Function:
    """A small function for kernels to call. It allocates nothing, so it counts no references."""
    return _compiler(_nrt=False, forceinline=True)(function)
