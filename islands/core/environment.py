"""Environment variables that hold for a while, so that the caller's own are left as they were."""

import contextlib
import os
from collections.abc import Iterator, Mapping


def set_environment(values: Mapping[str, str | None]) -> None:
    """None removes a variable."""
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


@contextlib.contextmanager
def environment(values: Mapping[str, str | None]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    set_environment(values)
    try:
        yield
    finally:
        set_environment(before)
