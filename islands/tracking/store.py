"""Reading runs back from MLflow."""

import contextlib
import json
import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow.parquet as pq

from islands.errors import BadInput
from islands.secrets import without_credentials
from islands.storage.solutions import to_frame
from islands.storage.tables import OPTIONAL, to_arrow
from islands.tracking import layout
from islands.tracking.client import (
    STORE_ERRORS,
    Run,
    all_pages,
    artifacts_at,
    connect,
    reason_for,
    search_all,
)
from islands.tracking.settings import sqlite_path, store_uri

EXPERIMENTS_PER_SEARCH = 500
"""A database takes only so many values in one query."""


class StoreRow(NamedTuple):
    """A sweep, a run or an island, as the runs table shows it."""

    id: str
    experiment_id: str
    name: str
    state: str
    started: float
    params: Mapping[str, str]
    metrics: Mapping[str, float]
    tags: Mapping[str, str]
    artifact_uri: str

    @property
    def level(self) -> str:
        return self.tags[layout.LEVEL]

    @property
    def error(self) -> str | None:
        return self.tags.get(layout.ERROR)


def _entry(run: Run) -> StoreRow:
    info, data = run.info, run.data
    return StoreRow(
        info.run_id,
        info.experiment_id,
        info.run_name,
        info.status.lower(),
        info.start_time / 1000,
        data.params,
        data.metrics,
        data.tags,
        info.artifact_uri,
    )


class Store:
    """Reading never creates a store."""

    def __init__(self, uri: str | None = None) -> None:
        self.uri = store_uri(uri)
        path = sqlite_path(self.uri)
        self.name = str(path) if path else without_credentials(self.uri)
        self._experiments: list[str] = []
        if path is None or path.exists():
            with self._reading():
                self._client = connect(self.uri)
                experiments = all_pages(self._client.search_experiments)
                self._experiments = [experiment.experiment_id for experiment in experiments]

    def recent(self, limit: int) -> list[StoreRow]:
        """Sweeps, and runs outside sweeps, newest first."""
        return self._search(f"tags.`{layout.TOP}` = 'true'", limit)

    def find(self, name: str) -> StoreRow:
        """By id, by the start of one, or `last`."""
        found = []
        if name == "last":
            found = self.recent(1)
        elif re.fullmatch("[0-9a-f]{1,32}", name := name.lower()):
            ours = f"tags.`{layout.LEVEL}` != 'island'"
            found = self._search(f"attributes.run_id LIKE '{name}%' AND {ours}", 2)
            found = found or self._search(f"tags.`{layout.KEY}` LIKE '{name}%' AND {ours}", 2)
        if not found:
            wanted = "runs" if name == "last" else f"run or sweep {name}"
            raise BadInput(f"{self.name} holds no {wanted}.")
        if len(found) > 1:
            raise BadInput(f"More than one id starts with {name}. Give more of it.")
        return found[0]

    def runs_of(self, sweep: StoreRow) -> list[StoreRow]:
        with self._reading():
            runs = search_all(self._client, [sweep.experiment_id], layout.sweep_search(sweep.id))
        return [_entry(run) for run in runs]

    def read_json(self, entry: StoreRow, name: str) -> Any:
        with self._artifact(entry, name) as path:
            return json.loads(path.read_bytes())

    def read_table(self, entry: StoreRow, name: str) -> pd.DataFrame:
        if name in OPTIONAL and not self.has(entry, f"{name}.parquet"):
            return to_frame(to_arrow(name, []))
        with self._artifact(entry, f"{name}.parquet") as path:
            return to_frame(pq.read_table(path))

    def has(self, entry: StoreRow, name: str) -> bool:
        with self._reading():
            files = artifacts_at(entry.artifact_uri, self.uri).list_artifacts(None)
        return any(file.path == name for file in files)

    @contextlib.contextmanager
    def _artifact(self, entry: StoreRow, name: str) -> Iterator[Path]:
        if not self.has(entry, name):
            cause = entry.error or ""
            raise BadInput(
                f"The {entry.level} {entry.id} is {entry.state}, and has no {name}. {cause}"
            )
        with tempfile.TemporaryDirectory() as scratch:
            with self._reading():
                path = artifacts_at(entry.artifact_uri, self.uri).download_artifacts(name, scratch)
            yield Path(path)

    def _search(self, query: str, limit: int) -> list[StoreRow]:
        runs: list[Run] = []
        for start in range(0, len(self._experiments), EXPERIMENTS_PER_SEARCH):
            experiments = self._experiments[start : start + EXPERIMENTS_PER_SEARCH]
            with self._reading():
                runs += self._client.search_runs(experiments, query, max_results=limit)
        return sorted(map(_entry, runs), key=lambda entry: -entry.started)[:limit]

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (*STORE_ERRORS, ValueError) as error:  # the last is for a URI that does not parse
            reason = reason_for(error, self.uri)
            raise BadInput(f"The store {self.name} cannot be read: {reason}") from None
