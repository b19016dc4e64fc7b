"""How a run's result is printed."""

from pathlib import Path

from islands.api.result import Result
from islands.cli import text
from islands.core.types import Plain
from islands.tracking.settings import sqlite_path

_REASONS = {
    "generations": "Stopped at the limit of generations",
    "evaluations": "Stopped at the limit of evaluations",
    "seconds": "Stopped at the time limit",
    "stagnation": "Stopped for lack of progress",
    "callback": "Stopped by the callback",
    "unfinished": "Unfinished. This is the best so far",
}


def print_failure(failure: Plain) -> None:
    kind, point = failure["kind"].replace("_", " "), text.solution(failure["point"], digits=17)
    print(f"island {failure['island']}, evaluation {failure['evaluation']}: {kind} at {point}")
    print("\n".join(f"  {text.solution(line)}" for line in failure["message"].splitlines()))


def print_result(result: Result) -> None:
    if result.failures:
        counts = [f"{n:,} {k.replace('_', ' ')}" for k, n in result.failures_by_kind.items() if n]
        print(f"\n{result.failures:,} evaluations failed ({', '.join(counts)}). The first:")
        telling = [failure for failure in result.first_failures if failure["kind"] != "not_finite"]
        print_failure((telling or result.first_failures)[0])
    if result.stop_reason == "target":
        print(
            f"\nReached the target in generation {result.generations_to_target:,}, "
            f"after {result.evaluations_to_target:,} evaluations."
        )
    else:
        print(
            f"\n{_REASONS[result.stop_reason]}, after {result.generations:,} generations and "
            f"{result.evaluations:,} evaluations."
        )
    if result.retries:
        print(f"Beyond those, {result.retries:,} evaluations were repeats, as after a failure.")
    if not result.feasible:
        print(f"Nothing feasible was found. The least violation is {result.violation:.6g}.")
    best, value = text.solution(result.best, digits=10), text.number(result.best_value, 12)
    if result.reference is not None:
        print(f"front  {len(result.to_dict()['front']):,} points, in front.csv and in --json")
        best += " (the compromise)"
        value += f" (the hypervolume from {text.solution(result.reference, digits=6)})"
    print(f"best   {best}\nvalue  {value}")
    print(
        f"time   {text.duration(result.seconds_evolving)} evolving, "
        f"{text.duration(result.seconds)} with start-up"
    )


def print_next_steps(id: str, uri: str | None) -> None:
    uri = None if uri and sqlite_path(uri) == Path("mlflow.db").absolute() else uri
    print(f"id     {id}")
    print(f"\nOpen it in MLflow with: {text.command_line('ui', id, uri)}")
