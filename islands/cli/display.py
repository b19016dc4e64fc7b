"""Slice on stderr: redrawn in place on a terminal, and plain lines anywhere else."""

import math
import time
from typing import Self

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar

from islands.archipelago.archipelago import Slice
from islands.archipelago.spec import RunSpec
from islands.archives.report import IslandStatus
from islands.cli import text
from islands.runtime.executor import Watcher

PLAIN_LINE_SECONDS = 5
MOST_LINES = 16
LONG_SECONDS, LONG_FACTOR = 2, 5


class Display(Watcher):
    def __init__(self) -> None:
        self._console = text.console(stderr=True)
        self._live = Live("", console=self._console, auto_refresh=False)
        self._next_line = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def notice(self, text: str) -> None:
        self._console.print(text, soft_wrap=True)

    def show(self, line: str, above: RenderableType | None = None) -> None:
        if self._console.is_terminal:
            self._live.start()
            self._live.update(line if above is None else Group(above, line), refresh=True)
        elif time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + PLAIN_LINE_SECONDS
            self.notice(line)


class RunDisplay(Display):
    def __init__(self, spec: RunSpec) -> None:
        super().__init__()
        self._problem, self._stop, self._sign = spec.problem, spec.stop, spec.sign

    def progress(self, progress: Slice, seconds: float) -> None:
        statuses, (usual, longest) = progress.statuses, progress.activity
        leader = min(statuses, key=lambda status: status.best)
        evaluations = sum(status.evaluations for status in statuses)
        generation = min(status.generation for status in statuses)
        parts = [f"generation {generation:,}", f"{evaluations:,} evaluations"]
        if failures := sum(sum(status.failures) for status in statuses):
            parts.append(f"{failures:,} failed")
        parts += [text.duration(seconds), *self._time_left(generation, evaluations, seconds)]
        if longest > max(LONG_SECONDS, LONG_FACTOR * (usual or 0)):
            usually = f" (usually {text.duration(usual)})" if usual else ""
            parts.append(f"one evaluation has been running for {text.duration(longest)}{usually}")
        if not self._console.is_terminal:
            self.show(", ".join(parts) + f"; best {': '.join(self._best(leader, 80))}")
            return
        table = text.table("island", "generation", "value", "best", right=("generation", "value"))
        for index, status in enumerate(statuses[:MOST_LINES]):
            cells = self._best(status, max(self._console.width - 36, 10))
            style = "bold" if status is leader else ""
            table.add_row(str(index), f"{status.generation:,}", *cells, style=style)
        if len(statuses) > MOST_LINES:
            table.add_row("best", "", *self._best(leader, max(self._console.width - 36, 10)))
        self.show(", ".join(parts), table)

    def _best(self, status: IslandStatus, width: int) -> tuple[str, str]:
        violation, value = status.best
        if violation == math.inf:
            return "-", "nothing yet"
        best = text.solution(self._problem.space.decode(status.best_genome), width, digits=4)
        return text.number(self._sign * value) + ("*" if violation else ""), best

    def _time_left(self, generation: int, evaluations: int, seconds: float) -> list[str]:
        stop = self._stop
        done = max(
            used / budget if budget else 0
            for used, budget in (
                (generation, stop.generations),
                (evaluations, stop.evaluations),
                (seconds, stop.seconds),
            )
        )
        if not 0 < done < 1:
            return []
        may_end_sooner = stop.target is not None or stop.stagnation is not None
        left = text.duration(seconds * (1 - done) / done)
        return [f"{'at most' if may_end_sooner else 'about'} {left} left"]


class SweepDisplay(Display):
    def __init__(self) -> None:
        super().__init__()
        self._starts: dict[str, tuple[float, int]] = {}
        self._next_redraw = 0.0

    def tally(self, what: str, done: int, total: int) -> None:
        now = time.monotonic()
        started, done_at_start = self._starts.setdefault(what, (now, done))
        if now < self._next_redraw and done < total:
            return
        self._next_redraw = now + 0.1
        line = f"{done:,} of {total:,} {what}"
        if done_at_start < done < total:
            left = (now - started) / (done - done_at_start) * (total - done)
            line += f", about {text.duration(left)} left"
        self.show(line, Group(ProgressBar(total, done, width=60), ""))
