"""Numbers and solutions as people read them. A user's text is never taken for markup."""

import shlex
from typing import Any

from rich.console import Console
from rich.table import Table


def console(*, stderr: bool = False) -> Console:
    out = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not out.is_terminal:
        out.width = 1000  # a pipe has no edge to wrap at
    return out


def table(*columns: str, right: tuple[str, ...] = ()) -> Table:
    made = Table(box=None, pad_edge=False, header_style="dim")
    for name in columns:
        made.add_column(name, justify="right" if name in right else "left", overflow="fold")
    return made


def print_table(made: Table) -> None:
    out = console()
    if out.is_terminal:
        out.print(made)
        return
    with out.capture() as captured:
        out.print(made)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def number(value: float | None, digits: int = 6) -> str:
    return "-" if value is None else f"{value + 0.0:.{digits}g}"


def solution(best: Any, longest: int = 2000, digits: int = 6) -> str:
    def written(value: Any) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{name}={written(inner)}" for name, inner in value.items())
        if isinstance(value, list):
            return "[" + ", ".join(map(written, value[:longest])) + "]"
        return number(value, digits) if isinstance(value, float) or value is None else str(value)

    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in written(best)[: longest + 1])
    return text if len(text) <= longest else text[: longest - 3] + "..."


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def command_line(command: str, id: str, uri: str | None) -> str:
    return shlex.join(["islands", command, id[:8], *(["--uri", uri] if uri else [])])
