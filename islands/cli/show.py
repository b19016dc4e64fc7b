from argparse import Namespace
from typing import Any

from islands.api.stored import Finder, verdict_on
from islands.cli import text
from islands.cli.summary import print_failure, print_next_steps, print_result
from islands.errors import BadInput
from islands.secrets import without_credentials


def main(options: Namespace) -> Any:
    found = Finder(options.uri).find(options.id)
    uri = options.uri and without_credentials(options.uri)
    if found.level == "sweep":
        if options.failures:
            raise BadInput(
                "--failures takes the id of one run. `islands compare --csv` lists them."
            )
        sweep = verdict_on([found])
        print(sweep.verdict, end="\n\n")
        print_next_steps(found.id, uri)
        return sweep.to_dict()
    result = found.result()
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
