import json
import sys
from argparse import Namespace
from datetime import datetime
from typing import Any

from islands.cli import text
from islands.core.types import Plain
from islands.errors import BadInput
from islands.storage.folder import RUNNING, Folder
from islands.storage.recorder import read_so_far
from islands.tracking import layout
from islands.tracking.store import Store

_NEWER = ("status", "synced", "best_value", "best")
"""What the working folder knows better than MLflow."""


def main(options: Namespace) -> Any:
    if not 1 <= options.limit <= 50_000:
        raise BadInput("--limit must be between 1 and 50,000.")
    rows = _on_disk()
    try:
        entries = Store(options.uri).recent(options.limit)
    except BadInput as error:
        if not rows:
            raise
        print(f"{error}\nThese runs wait in the working folder:", file=sys.stderr)
        entries = []
    for entry in entries:
        known = _row(entry.id, entry.level, entry.name, entry.state, entry.started)
        known["best_value"] = entry.metrics.get("best_value")
        known["best"] = entry.tags.get(layout.BEST)
        on_disk = rows.get(key := entry.tags[layout.KEY], {})
        rows[key] = known | {k: v for k, v in on_disk.items() if k in _NEWER and v is not None}
    listed = sorted(rows.values(), key=lambda row: row["started"], reverse=True)[: options.limit]
    if not listed:
        print("There are no runs yet. Start one with: islands run")
        return listed
    table = text.table("id", "started", "status", "name", "value", "best", right=("value",))
    for row in listed:
        table.add_row(
            row["id"][:8],
            row["started"][:16].replace("T", " "),
            row["status"] + ("" if row["synced"] else ", not synced"),
            text.solution(row["name"], 40),
            text.number(row["best_value"]),
            text.solution(row["best"] or "", 40),
        )
    text.print_table(table)
    return listed


def _on_disk() -> dict[str, Plain]:
    """The runs of which the working folder knows more than MLflow does."""
    rows = {}
    for folder in Folder.all():
        if not folder.is_ahead_of_store() or "sweep" in (about := folder.read("description")):
            continue
        state = folder.read("status")["state"]
        is_synced = folder.is_delivered() or state == RUNNING or "uri" not in about
        state = "interrupted" if state == RUNNING and not folder.is_alive() else state
        row = _row(folder.public_id(), about["level"], about["name"], state, about["created"])
        if result := read_so_far(folder).get("result"):
            best = result["best"] if isinstance(result["best"], str) else json.dumps(result["best"])
            row |= {"best_value": result["best_value"], "best": best}
        rows[folder.key] = row | {"synced": is_synced}
    return rows


def _row(id: str, level: str, name: str, status: str, started: float) -> Plain:
    when = datetime.fromtimestamp(started).astimezone().isoformat("T", "milliseconds")
    known = {"id": id, "level": level, "name": name, "status": status, "started": when}
    return known | {"synced": True, "best_value": None, "best": None}
