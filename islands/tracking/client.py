"""An MLflow client that contacts the store and nothing else."""

import logging
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import filelock

from islands.tracking.settings import sqlite_path, sqlite_uri

QUIET = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
os.environ.update(QUIET)
# By default one call to a server that is down blocks for four minutes.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "20")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")

from mlflow import MlflowClient  # noqa: E402
from mlflow.entities import Metric, Param, Run, RunTag  # noqa: E402
from mlflow.exceptions import MlflowException  # noqa: E402

__all__ = ["Metric", "MlflowClient", "MlflowException", "Param", "Run", "RunTag"]
logging.getLogger("mlflow").setLevel(logging.CRITICAL)


def connect(uri: str) -> MlflowClient:
    path = sqlite_path(uri)
    if path is not None and not (path.exists() and path.stat().st_size):
        _create(path)
    return MlflowClient(uri)


def _create(path: Path) -> None:
    """Processes that create one store together corrupt it, and so does a crash halfway."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(path.with_name(f".{path.name}.lock")):
        if path.exists() and path.stat().st_size:
            return
        draft = path.with_name(f".{path.name}.{os.getpid()}.part")
        try:
            MlflowClient(sqlite_uri(draft)).search_experiments()
            with closing(sqlite3.connect(draft)) as connection:
                connection.execute("PRAGMA journal_mode=WAL")
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def experiment_id(client: MlflowClient, uri: str, name: str) -> str:
    """The experiment of that name, made if need be. A SQLite store's artifacts lie beside it."""
    if client.get_experiment_by_name(name) is None:
        path = sqlite_path(uri)
        try:
            return client.create_experiment(
                name, (path.parent / "mlruns").as_uri() if path else None
            )
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
    experiment = client.get_experiment_by_name(name)
    assert experiment is not None
    return str(experiment.experiment_id)


def search_all(client: MlflowClient, experiment_ids: list[str], query: str) -> list[Run]:
    runs: list[Run] = []
    token = None
    while True:
        page = client.search_runs(experiment_ids, query, max_results=1000, page_token=token)
        runs += page
        if not (token := page.token):
            return runs
