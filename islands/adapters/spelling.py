import difflib
from collections.abc import Iterable


def did_you_mean_in_any_case(name: str, valid: Iterable[str]) -> str:
    """Like `did_you_mean`, for a library whose names have capitals, such as SLSQP."""
    names = {own.lower(): own for own in sorted(valid, key=str.lower)}
    if nearest := difflib.get_close_matches(name.lower(), names, n=1):
        return f"Did you mean {names[nearest[0]]}?"
    return f"Choose from: {', '.join(names.values())}."
