"""Keeping a SQLite store's artifacts beside it when its folder is moved or copied.

MLflow records absolute paths, and has no call to change them. Left as they are, a moved store
loses its artifacts, and a copy writes over those of the original.
"""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from islands.tracking import layout

ARTIFACTS = "mlruns"
CLOCK_SLACK_SECONDS = 2
"""A zip file rounds times to this."""


def _local_path(location: str) -> Path | None:
    """The folder of an artifact location, unless it is on a server."""
    if location.startswith("file:"):
        return Path(url2pathname(urlsplit(location).path))
    return Path(location) if location.startswith("/") else None


def bring_artifacts_along(store: Path) -> None:
    """Point the experiments that hold our runs at the artifacts beside the store."""
    with closing(sqlite3.connect(store, timeout=60)) as database:
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'tags'").fetchone():
            return  # MLflow has yet to make its tables
        query = "SELECT experiment_id, artifact_location FROM experiments"
        beside, first_places = store.parent / ARTIFACTS, set()
        # Ours come first. They show where the store was, and so which of the user's lay beside it.
        experiments = database.execute(query).fetchall()
        for experiment, location in sorted(experiments, key=lambda own: not _is_our_form(own[1])):
            old = _local_path(location or "")
            if old and _is_our_form(location):
                new, has_moved = beside, _holds_our_runs(database, experiment)
                first_places |= {old} if has_moved and old != new else set()
            elif old and old.parts[-2:] == (ARTIFACTS, str(experiment)):  # MLflow's own default
                new = beside / old.name
                came_along = new.is_dir() and _holds_our_runs(database, experiment)
                has_moved = came_along or old.parent in first_places
            else:
                continue  # a place that the user chose
            if has_moved and old.resolve() != new.resolve():
                with database:
                    _move(database, experiment, location, new)


def _is_our_form(location: str | None) -> bool:
    return str(location).startswith("file:") and str(location).endswith(f"/{ARTIFACTS}")


def _holds_our_runs(database: sqlite3.Connection, experiment: int) -> bool:
    query = "SELECT 1 FROM runs JOIN tags USING (run_uuid) WHERE experiment_id = ? AND key = ?"
    return database.execute(query, (experiment, layout.KEY)).fetchone() is not None


def _move(database: sqlite3.Connection, experiment: int, location: str, new: Path) -> None:
    query = "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?"
    database.execute(query, (new.as_uri(), experiment))  # first, since it locks the store
    query = "SELECT run_uuid, artifact_uri, end_time FROM runs WHERE experiment_id = ?"
    for run, uri, ended in database.execute(query, (experiment,)).fetchall():
        if uri.startswith(location) and (old := _local_path(uri)):
            here = new / run / "artifacts"
            if ended is not None and _written(here) < ended / 1000 <= _written(old):
                _fetch(old, here)
            query = "UPDATE runs SET artifact_uri = ? WHERE run_uuid = ?"
            database.execute(query, (here.as_uri(), run))


def _written(folder: Path) -> float:
    """The latest time at which one of its files may have been written."""
    files = [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]
    return max((file.stat().st_mtime + CLOCK_SLACK_SECONDS for file in files), default=0)


def _fetch(old: Path, here: Path) -> None:
    """Format 1 went on writing to the old place after a move. That place is only read."""
    here.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=here.parent) as scratch:
        whole = Path(scratch, "new")
        for source in filter(Path.is_dir, (here, old)):
            shutil.copytree(source, whole, dirs_exist_ok=True)
        if here.exists():
            here.rename(Path(scratch, "replaced"))
        whole.rename(here)
