"""`islands.sync`: delivering the records that wait on disk."""

import os

from islands.api.description import public_uri
from islands.errors import BadInput, RunFailed
from islands.storage.folder import KILLED, RUNNING, Folder
from islands.tracking.settings import store_uri
from islands.tracking.uploader import Uploader


def sync(uri: str | None = None) -> int:
    """Deliver the records that wait in the working folder. Returns how many runs that was."""
    by_store: dict[str, list[Folder]] = {}
    for folder in Folder.all():
        if "uri" in folder.read("description") and not folder.is_alive():
            status = folder.read("status")
            if status["state"] == RUNNING:
                folder.set_status(KILLED, offset=status.get("offset", 0))
            if not folder.is_delivered():
                by_store.setdefault(store_uri(store_of(folder, uri)), []).append(folder)
    for store, folders in by_store.items():
        uploader = Uploader.to(store)
        for folder in folders:
            if uri is not None:
                folder.write("description", folder.read("description") | {"uri": public_uri(uri)})
            uploader.submit(folder)
        if error := uploader.flush(None):
            raise RunFailed(f"The records still wait on disk: {error}")
    return sum(map(len, by_store.values()))


def store_of(folder: Folder, given: str | None) -> str:
    """A folder's URI. Credentials are not stored, so they come from the user or the environment."""
    if sweep := folder.read("description").get("sweep"):
        return store_of(folder.sibling(sweep), given)
    recorded = folder.read("description")["uri"]
    if given is None:
        usual = os.environ.get("MLFLOW_TRACKING_URI")
        if recorded is None and usual is None:
            raise BadInput("This run's store came from the environment. Give tracking.uri again.")
        return str(usual if usual and recorded in (None, public_uri(usual)) else recorded)
    if recorded not in (None, public_uri(given)) and "run_id" in folder.read("receipt"):
        raise BadInput(f"The run {folder.key[:8]} is recorded in {recorded}, and must go on there.")
    return given
