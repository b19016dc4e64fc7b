"""An MLflow client that contacts only the store, and leaves the caller's own MLflow alone."""

import contextlib
import itertools
import logging
import os
import re
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar, cast

import filelock
import sqlalchemy
from sqlalchemy.exc import SQLAlchemyError

from islands.core.environment import environment
from islands.core.folders import can_write
from islands.secrets import redacted, secrets_of_uri
from islands.tracking.relocation import ARTIFACTS, bring_artifacts_along
from islands.tracking.settings import QUIET, sqlite_path, sqlite_uri, with_driver

_USUAL = {
    # MLflow's own retries block for four minutes if the server is down, and can double a run.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}

with environment(QUIET):
    from mlflow import MlflowClient
    from mlflow.entities import Experiment, Metric, Param, Run, RunTag
    from mlflow.exceptions import MlflowException
    from mlflow.store.artifact.artifact_repo import ArtifactRepository
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

__all__ = ["Metric", "MlflowClient", "MlflowException", "Param", "Run", "RunTag"]
STORE_ERRORS = MlflowException, SQLAlchemyError, sqlite3.Error, ImportError, OSError
CONNECT_SECONDS = 10
PAUSES = (0.05, 0.1, 0.25, 0.5, 1, 2, 4)
"""Seconds between the tries of a request that a busy server refused."""
_STATUS = re.compile(r"too many (\d{3}) error|error code (\d{3})|\b(\d{3}) (?:Client|Server) Error")
_NOT_CARRIED_OUT, _PASSING = {429, 503}, {408, 429, 500, 502, 503, 504}
_opened: dict[str, int] = {}
"""The stores that have been connected to, each SQLite file with its inode."""
Item = TypeVar("Item")


@contextlib.contextmanager
def _own_settings() -> Iterator[None]:
    logger = logging.getLogger("mlflow")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with environment({k: os.environ.get(k, v) for k, v in _USUAL.items()} | QUIET):
            yield
    finally:
        logger.setLevel(level)


class _Client:
    """Makes each of MLflow's calls under our settings, and again if the server was busy."""

    def __init__(self, client: object) -> None:
        self._client = client

    def __getattr__(self, name: str) -> Callable[..., Any]:
        # A run that may have been created must be looked for, not created again.
        worth_repeating = _NOT_CARRIED_OUT if name == "create_run" else _PASSING

        def call(*arguments: Any, **options: Any) -> Any:
            pauses = iter(PAUSES)
            while True:
                try:
                    with _own_settings():
                        return getattr(self._client, name)(*arguments, **options)
                except (MlflowException, OSError) as error:
                    pause = next(pauses, None)
                    if pause is None or _http_status(error) not in worth_repeating:
                        raise
                    time.sleep(pause)

        return call


def _http_status(error: Exception) -> int | None:
    """MLflow keeps it only in the text of the error."""
    match = _STATUS.search(str(error))
    return int(match[match.lastindex or 0]) if match else None


def connect(uri: str) -> MlflowClient:
    path = sqlite_path(uri)
    with _own_settings():
        if path is None:
            _require_answer(uri)
            return cast(MlflowClient, _Client(MlflowClient(with_driver(uri))))
        if not (path.exists() and path.stat().st_size):
            _create(path)
        if can_write(path):
            bring_artifacts_along(path)
        client = MlflowClient(uri)
    if _opened.setdefault(uri, inode := path.stat().st_ino) != inode:
        # The file has been replaced, and MLflow's connections still lead to the old one.
        client._tracking_client.store.engine.dispose()
        _opened[uri] = inode
    return cast(MlflowClient, _Client(client))


def artifacts_at(location: str, uri: str) -> ArtifactRepository:
    """A run's files. The client's own download hides why it failed, and caches the location."""
    with _own_settings():
        return cast(ArtifactRepository, _Client(get_artifact_repository(location, uri)))


def reason_for(error: Exception, uri: str) -> str:
    """One line on why a store could not be used, with none of its URI's secrets."""
    if isinstance(error, ModuleNotFoundError):
        extra = "psycopg2-binary" if str(error.name).startswith("psycopg") else error.name
        return f"its driver is missing: pip install {extra}"
    text = redacted(str(getattr(error, "orig", None) or error), secrets_of_uri(uri))
    return " ".join(text.split())[:400] or type(error).__name__


def _require_answer(uri: str) -> None:
    """MLflow would try a database that is down for two minutes, in silence."""
    if uri.startswith(("postgresql", "mysql", "mssql")) and uri not in _opened:
        options = {} if uri.startswith("mssql") else {"connect_timeout": CONNECT_SECONDS}
        engine = sqlalchemy.create_engine(with_driver(uri), connect_args=options)
        engine.connect().close()
        engine.dispose()
        _opened[uri] = 0


def _create(path: Path) -> None:
    """Processes that create one store together corrupt it, and so does a crash halfway."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(path.with_name(f".{path.name}.lock")):
        if path.exists() and path.stat().st_size:
            return
        draft = path.with_name(f".{path.name}.{os.getpid()}.{time.time_ns()}.part")
        try:
            MlflowClient(sqlite_uri(draft)).search_experiments()
            with closing(sqlite3.connect(draft)) as connection:
                connection.execute("PRAGMA journal_mode=WAL")
            for log in ("-wal", "-shm"):  # of a store that was deleted
                path.with_name(path.name + log).unlink(missing_ok=True)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def experiment_for(client: MlflowClient, uri: str, wanted: str) -> Experiment:
    """The experiment of that name, made if need be. A SQLite store's artifacts lie beside it.

    MLflow keeps the name of a deleted experiment taken, so then it is "NAME (2)", and so on.
    """
    path = sqlite_path(uri)
    name, numbers = wanted, itertools.count(2)
    while True:
        if (experiment := client.get_experiment_by_name(name)) is None:
            try:
                client.create_experiment(name, (path.parent / ARTIFACTS).as_uri() if path else None)
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":
                    raise
            experiment = client.get_experiment_by_name(name)
        assert experiment is not None
        if experiment.lifecycle_stage == "active":
            return experiment
        name = f"{wanted} ({next(numbers)})"


def search_all(client: MlflowClient, experiment_ids: list[str], query: str) -> list[Run]:
    return all_pages(client.search_runs, experiment_ids, query)


def all_pages(search: Callable[..., list[Item]], *arguments: Any) -> list[Item]:
    found: list[Item] = []
    token = None
    while True:
        page: Any = search(*arguments, max_results=1000, page_token=token)
        found += page
        if not (token := page.token):
            return found
