"""Kernels with their settings, in a form that another kernel can call.

A kernel is passed by its address. So it is not compiled again for each combination, and it runs
the very machine code, with the very roundings, that it runs when Python calls it.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
from numba.core.types import CompileResultWAP


class Call(NamedTuple):
    kernel: Callable[..., Any]
    settings: tuple[Any, ...] = ()
    """The arguments that follow those of each call."""

    def __call__(self, *leading: Any) -> Any:
        return self.kernel(*leading, *self.settings)

    def by_address(self, *like: Any) -> tuple[Any, tuple[Any, ...]]:
        """The pair to hand to a kernel that will call this with arguments of these types."""
        return _address(self.kernel, _types_of((*like, *self.settings))), self.settings


def entry_point(kernel: Any, *like: Any) -> Callable[..., Any]:
    """A kernel's code for these types, unchecked: finding an address's type is slow."""
    types = _types_of(like)
    kernel.compile(types)
    entry: Callable[..., Any] = kernel.overloads[types].entry_point
    return entry


def is_unchanged(part: object, base: type, *methods: str) -> bool:
    """Whether these methods are still those of `base`, so that its kernel may stand for them."""
    return all(
        getattr(getattr(part, name), "__func__", None) is getattr(base, name) for name in methods
    )


def _types_of(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(map(numba.typeof, arguments))


@functools.cache
def _address(kernel: Any, types: tuple[Any, ...]) -> Any:
    kernel.compile(types)
    return CompileResultWAP(kernel.overloads[types])
