from argparse import Namespace
from datetime import datetime
from typing import Any

from islands.cli import text
from islands.core.types import Plain
from islands.errors import BadInput
from islands.tracking import layout
from islands.tracking.store import Entry, Store


def main(options: Namespace) -> Any:
    if not 1 <= options.limit <= 50_000:
        raise BadInput("--limit must be between 1 and 50,000.")
    store = Store(options.uri)
    rows = [_row(entry) for entry in store.recent(options.limit)]
    if not rows:
        print(f"{store.name} holds no runs yet. Start one with: islands run")
        return rows
    table = text.table("id", "started", "status", "name", "value", "best", right=("value",))
    for row in rows:
        table.add_row(
            row["id"][:8],
            row["started"][:16].replace("T", " "),
            row["status"],
            text.solution(row["name"], 40),
            text.number(row["best_value"]),
            text.solution(row["best"] or "", 40),
        )
    text.print_table(table)
    return rows


def _row(entry: Entry) -> Plain:
    return {
        "id": entry.id,
        "level": entry.level,
        "name": entry.name,
        "status": entry.state,
        "started": datetime.fromtimestamp(entry.started).astimezone().isoformat("T", "seconds"),
        "best_value": entry.metrics.get("best_value"),
        "best": entry.tags.get(layout.BEST),
    }
