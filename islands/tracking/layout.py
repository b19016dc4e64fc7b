"""The tags by which runs are found, and the links that open them."""

import functools
import re
from typing import Any
from urllib.parse import urlencode

LEVEL = "islands.level"
"""sweep, run or island."""
KEY = "islands.key"
"""The name of the folder that the MLflow run was made from."""
TOP = "islands.top"
"""Set on what the user started: a sweep, or a run outside any sweep."""
SWEEP = "islands.sweep"
SETTING = "islands.setting"
DESCRIPTION = "mlflow.note.content"
ISLAND = "islands.island"
PROCESS = "islands.process"
BEST = "islands.best"
STOP_REASON = "islands.stop_reason"
FINGERPRINT = "islands.fingerprint"
ERROR = "islands.error"
PARENT = "mlflow.parentRunId"
LONGEST_KEY = 240


@functools.lru_cache(maxsize=4096)
def key_for(name: str) -> str:
    """A name as MLflow takes it for a param or a metric: `T (C)` becomes `T _C_`."""
    key = re.sub(r"[^\w.\- :/]", "_", name)[:LONGEST_KEY]
    reads_as_a_path = key.startswith("..") or {"", ".", ".."} & set(key.split("/"))
    return re.sub("[./]", "_", key) or "_" if reads_as_a_path else key


def with_valid_keys(params: dict[str, Any]) -> dict[str, Any]:
    valid: dict[str, Any] = {}
    for name, value in params.items():
        key = key_for(name)
        valid[f"{key} {len(valid)}" if key in valid else key] = value
    return valid


def link(server: str, experiment_id: str, search: str | None = None) -> str:
    """The runs table. Without the workflow type, MLflow opens on its GenAI page."""
    query = {"workflowType": "machine_learning"}
    if search:
        # Sorted by time, the table would fetch the runs' parent and fold them under it.
        query |= {
            "searchFilter": search,
            "orderByKey": "tags.`mlflow.runName`",
            "orderByAsc": "true",
        }
    return f"{server.rstrip('/')}/#/experiments/{experiment_id}/runs?{urlencode(query)}"


def sweep_search(sweep_id: str) -> str:
    """Finds a sweep's runs, without their islands."""
    return f"tags.`{SWEEP}` = '{sweep_id}'"


def run_link(server: str, experiment_id: str, run_id: str) -> str:
    page = f"{server.rstrip('/')}/#/experiments/{experiment_id}/runs/{run_id}"
    return f"{page}?workflowType=machine_learning"
