"""The tags by which runs are found, and the links that open them."""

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
