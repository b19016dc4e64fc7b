from argparse import Namespace
from typing import Any

from islands.api.runs import stored_result
from islands.cli import text
from islands.cli.summary import print_failure, print_next_steps, print_result
from islands.core.secrets import without_credentials
from islands.errors import BadInput
from islands.tracking.store import Store


def main(options: Namespace) -> Any:
    store = Store(options.uri)
    entry = store.find(options.id)
    uri = options.uri and without_credentials(options.uri)
    if entry.level == "sweep":
        if options.failures:
            raise BadInput(
                "--failures takes the id of one run. `islands compare --csv` lists them."
            )
        from islands.api.sweeps import compare_stored

        sweep = compare_stored(store, [entry.id], None, None)
        print(sweep.verdict, end="\n\n")
        print_next_steps(entry.id, uri)
        return sweep.to_dict()
    result = stored_result(store, entry)
    if options.failures:
        for failure in result.first_failures:
            print_failure(failure)
        print(f"{len(result.first_failures):,} shown, of {result.failures:,} failed evaluations.")
        return result.first_failures
    settings = store.read_json(entry, "recipe.json")["settings"]
    shown = {key: value for key, value in settings.items() if value not in (None, [], {})}
    print(entry.name, text.solution(shown, digits=12), "", sep="\n")
    table = text.table("island", "evaluations", "value", "best", right=("evaluations", "value"))
    for index, island in enumerate(result.islands):
        value, best = text.number(island.best_value), text.solution(island.best, 60, digits=4)
        table.add_row(str(index), f"{island.evaluations:,}", value, best)
    text.print_table(table)
    print_result(result)
    print_next_steps(entry.id, uri)
    return result.to_dict()
