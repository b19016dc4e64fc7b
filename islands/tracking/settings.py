import importlib.util
import os
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from islands.core.types import Name
from islands.errors import BadInput
from islands.secrets import without_credentials

QUIET = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
"""What keeps MLflow from contacting anything but the store."""
_SQLITE = "sqlite:///"
_SCHEMES = ("http", "https", "postgresql", "mysql", "mssql", "databricks")


@dataclass(frozen=True)
class Tracked:
    uri: Name | None
    experiment: str | None

    def __post_init__(self) -> None:
        if not 0 < len((self.experiment or "").strip()) <= 250:
            raise BadInput("tracking.experiment must have 1 to 250 characters.")
        store_uri(self.uri)


@dataclass(frozen=True)
class Untracked:
    pass


def usual_experiment() -> str:
    return os.environ.get("MLFLOW_EXPERIMENT_NAME") or "islands"


def full_uri(given: str | None) -> str:
    """The URI of the store to use. That of a SQLite file is absolute."""
    uri = given or os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}mlflow.db"
    return uri if (path := sqlite_path(uri)) is None else sqlite_uri(path)


def with_driver(uri: str) -> str:
    """SQLAlchemy's default for PostgreSQL is psycopg 3, but the extra `cluster` has psycopg2."""
    if uri.startswith("postgresql://") and importlib.util.find_spec("psycopg2"):
        return uri.replace("postgresql", "postgresql+psycopg2", 1)
    return uri


def store_uri(given: str | None) -> str:
    """The `full_uri`, if it can be that of a store."""
    uri = full_uri(given)
    if (path := sqlite_path(uri)) is not None:
        _require_database(path)
    elif uri.split(":")[0].split("+")[0] not in _SCHEMES:
        raise BadInput(
            f"The tracking URI {without_credentials(uri)} is not a store that MLflow can use. "
            "Give sqlite:///FILE, a database's URI, or http(s)://SERVER."
        )
    return uri


def sqlite_uri(path: Path) -> str:
    # SQLAlchemy unquotes the path, and ends it at a question mark.
    return _SQLITE + str(path).replace("%", "%25").replace("?", "%3F")


def sqlite_path(uri: str) -> Path | None:
    if not uri.startswith(_SQLITE):
        return None
    return Path(unquote(uri.removeprefix(_SQLITE).split("?")[0])).expanduser().absolute()


def _require_database(path: Path) -> None:
    if path.is_dir():
        raise BadInput(f"The store {path} is a folder, not a SQLite file.")
    if path.exists():
        try:
            with closing(sqlite3.connect(path, timeout=0)) as connection:
                connection.execute("PRAGMA schema_version")
        except sqlite3.OperationalError:
            pass  # busy, so it is a database
        except sqlite3.DatabaseError as error:
            raise BadInput(f"The store {path} cannot be opened: {error}.") from None
