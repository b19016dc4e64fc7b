"""The ways in which a command ends without a result."""

import difflib
from collections.abc import Iterable


class BadInput(ValueError):
    """A setting or a file that cannot be used. The message names the cause."""


class RunFailed(RuntimeError):
    """A run started and could not finish."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended the work, after it was saved."""


def did_you_mean(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or lists them when none is near."""
    names = sorted(valid)
    nearest = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.6)
    if nearest:
        return f"Did you mean {nearest[0]}?"
    return f"Choose from: {', '.join(names)}." if names else ""
