"""The uploader's process. It reads folders to deliver on its input, and ends when that does."""

import gc
import json
import os
import queue
import sqlite3
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import filelock

from islands.core.types import Plain
from islands.storage.folder import KILLED, Folder
from islands.tracking.client import MlflowException, connect, experiment_for, reason_for
from islands.tracking.delivery import Delivery
from islands.tracking.settings import sqlite_path

RETRY_SECONDS = 2
ATTEMPTS = 3
"""At one folder in a round. Each goes on from what the one before has delivered."""


class UploadQueue:
    def __init__(self, uri: str) -> None:
        self._uri = uri
        self.due: dict[str, None] = {}
        self._open: dict[str, Delivery] = {}
        self._experiments: dict[str, Plain] = {}

    def add(self, path: str) -> None:
        """An interrupted run goes first: its command is about to exit."""
        with suppress(OSError, ValueError):
            if Folder(Path(path)).read("status").get("state") == KILLED:
                self.due = {path: None} | self.due
        self.due[path] = None

    def deliver_due(self, has_message: Callable[[], bool]) -> str | None:
        """Deliver the folders that have news, until more comes. Returns the first error."""
        first_error = None
        try:
            self._client = connect(self._uri)
        except Exception as error:
            return reason_for(error, self._uri)
        self._experiments.clear()  # one may have been deleted since the last round
        for path in list(self.due):
            for attempt in range(1, ATTEMPTS + 1):
                try:
                    self._deliver(Folder(Path(path)))
                    del self.due[path]
                    break
                except Exception as error:
                    self._open.pop(path, None)
                    self._experiments.clear()
                    if not self._answers():
                        return first_error or reason_for(error, self._uri)
                    if attempt == ATTEMPTS:
                        first_error = first_error or reason_for(error, self._uri)
            if has_message() and first_error is None:
                break
        return first_error

    def settle(self) -> None:
        """Move SQLite's log into its file, so that a copy of that file is whole."""
        if (path := sqlite_path(self._uri)) and path.exists():
            with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as connection:
                connection.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def _answers(self) -> bool:
        try:
            self._client.search_experiments(max_results=1)
        except Exception:
            return False
        return True

    def _deliver(self, folder: Folder) -> None:
        if not folder.path.exists():
            return
        path = str(folder.path)
        with filelock.FileLock(folder.path / "delivery.lock"):
            if folder.is_delivered():
                return
            if path not in self._open:
                description = folder.read("description")
                sweep_id = self._sweep_id(folder, description)
                place = self._place_of(
                    sweep_id or folder.read("receipt").get("run_id"), description
                )
                self._open[path] = Delivery(self._client, place, folder, sweep_id)
            if self._open[path].deliver():
                del self._open[path]

    def _sweep_id(self, folder: Folder, description: Plain) -> str | None:
        if "sweep" not in description:
            return None
        sweep = folder.sibling(description["sweep"])
        if "run_id" not in sweep.read("receipt"):
            self._deliver(sweep)
        return str(sweep.read("receipt")["run_id"])

    def _place_of(self, known_run: str | None, description: Plain) -> Plain:
        """The experiment, for the receipt. A run stays in its own, even if that was renamed."""
        name = description["experiment"]
        if (key := known_run or name) not in self._experiments:
            if known_run and (own := self._experiment_of(known_run)):
                self._experiments[key] = {"experiment_id": own}
            else:
                found = experiment_for(self._client, self._uri, name)
                self._experiments[key] = {
                    "experiment_id": found.experiment_id,
                    "experiment": found.name,
                }
        return self._experiments[key]

    def _experiment_of(self, run_id: str) -> str | None:
        """None if the run has been deleted."""
        try:
            info = self._client.get_run(run_id).info
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return None
        return str(info.experiment_id) if info.lifecycle_stage == "active" else None


def _listen(inbox: "queue.Queue[Plain]") -> None:
    for line in sys.stdin:
        inbox.put(json.loads(line))
    os._exit(0)  # the driver is gone, and whatever is undelivered waits on disk


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    warnings.simplefilter("ignore")
    gc.freeze()  # MLflow's ORM makes many objects, and each collection would scan its modules too
    gc.set_threshold(20_000)
    uploads = UploadQueue(json.loads(sys.stdin.readline())["uri"])
    inbox: queue.Queue[Plain] = queue.Queue()
    threading.Thread(target=_listen, args=(inbox,), daemon=True).start()
    flush = 0
    while True:
        error = uploads.deliver_due(lambda: not inbox.empty())  # at first, this makes the store
        if flush and (error or not uploads.due):
            uploads.settle()
            print(json.dumps([flush, error]), file=answers, flush=True)
            flush = 0
        with suppress(queue.Empty):
            message = inbox.get(timeout=RETRY_SECONDS if error else 0 if uploads.due else None)
            while True:
                flush = message.get("flush", flush)
                if "folder" in message:
                    uploads.add(message["folder"])
                message = inbox.get_nowait()


if __name__ == "__main__":
    main()
