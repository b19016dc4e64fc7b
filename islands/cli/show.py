from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from islands.api.result import missing_points
from islands.api.stored import Finder, verdict_on
from islands.cli import text
from islands.cli.summary import print_failure, print_next_steps, print_result
from islands.core.builtin import builtin
from islands.errors import BadInput
from islands.secrets import without_credentials

if TYPE_CHECKING:
    import pandas as pd


def _write_points(points: "pd.DataFrame", evaluations: int, path: Path) -> None:
    from islands.analysis.report import to_csv

    if not len(points):
        raise BadInput(missing_points(0, evaluations))
    try:
        path.write_text(to_csv(builtin(points)), encoding="utf-8")
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from None
    print(f"Wrote {len(points):,} points to {path}.")
    print(missing_points(len(points), evaluations) + "\n" if len(points) < evaluations else "")


def main(options: Namespace) -> Any:
    found = Finder(options.uri).find(options.id)
    uri = options.uri and without_credentials(options.uri)
    if found.level == "sweep":
        if options.failures or options.points:
            flag = "--failures" if options.failures else "--points"
            raise BadInput(f"{flag} takes the id of one run. `islands compare --csv` lists them.")
        sweep = verdict_on([found])
        print(sweep.verdict, end="\n\n")
        print_next_steps(found.id, uri)
        return sweep.to_dict()
    result = found.result()
    if options.points:
        _write_points(found.table("points"), result.evaluations, Path(options.points))
    if options.failures:
        for failure in result.first_failures:
            print_failure(failure)
        print(f"{len(result.first_failures):,} shown, of {result.failures:,} failed evaluations.")
        return result.first_failures
    settings = found.recipe()["settings"]
    shown = {key: value for key, value in settings.items() if value not in (None, [], {})}
    print(found.name, text.solution(shown, digits=12), "", sep="\n")
    table = text.table("island", "evaluations", "value", "best", right=("evaluations", "value"))
    for index, island in enumerate(result.islands):
        value, best = text.number(island.best_value), text.solution(island.best, 60, digits=4)
        table.add_row(str(index), f"{island.evaluations:,}", value, best)
    text.print_table(table)
    if found.error:
        print(f"\nIt failed: {found.error}")
    print_result(result)
    print_next_steps(found.id, uri)
    return result.to_dict()
