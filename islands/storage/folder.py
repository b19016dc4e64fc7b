"""The folder of one run or sweep. Whatever reaches MLflow is written here first."""

import json
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from islands.core.types import Plain
from islands.errors import BadInput

ROOT = ".islands"
FORMAT = 1
RUNNING, FINISHED, FAILED, KILLED = "running", "finished", "failed", "killed"
_LASTING = ("created", "name", "params", "island_params")


def write_atomically(path: Path, content: bytes) -> None:
    """After a crash or a full disk, the file holds the old content or the new."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class Folder:
    """Holds `description` (what was asked), `status` (how far it is), `receipt` (MLflow ids)."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.key = path.name
        self.artifacts = path / "artifacts"
        self.records = path / "records"
        self._lock = filelock.FileLock(path / "alive.lock", timeout=0.2, thread_local=False)

    @classmethod
    def new(cls) -> "Folder":
        """A place in the working folder. Nothing is written yet."""
        return cls(Path.cwd() / ROOT / uuid.uuid4().hex)

    @classmethod
    def all(cls) -> Iterator["Folder"]:
        return (cls(path.parent) for path in Path.cwd().glob(f"{ROOT}/*/status.json"))

    @classmethod
    def find(cls, id: str) -> "Folder":
        """By the start of its MLflow id or of its own name, or `last`."""
        if id == "last":
            described = [(folder.read("description"), folder) for folder in cls.all()]
            tops = {own["created"]: folder for own, folder in described if "sweep" not in own}
            found = [tops[max(tops)]] if tops else []
        else:
            names = {folder: (folder.key, folder.public_id()) for folder in cls.all()}
            found = [f for f, own in names.items() if any(n.startswith(id.lower()) for n in own)]
        if len(found) > 1:
            raise BadInput(f"More than one id starts with {id}. Give more of it.")
        if not found:
            raise BadInput(
                f"{Path.cwd() / ROOT} holds no run {id}. Resume from the folder it was started in."
            )
        return found[0]

    def public_id(self) -> str:
        """MLflow's id; until MLflow has the run, the folder's name, which commands take too."""
        return str(self.read("receipt").get("run_id", self.key))

    def sibling(self, key: str) -> "Folder":
        return Folder(self.path.parent / key)

    def open(self, description: Plain) -> None:
        """Make the folder or take it over. MLflow's params cannot change, so the first stay."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            if not (ignore := self.path.parent / ".gitignore").exists():
                ignore.write_text("*\n")
        except OSError as error:
            raise BadInput(f"Runs are kept in {self.path.parent}: {error.strerror}.") from None
        self.claim()
        earlier = self.read("description")
        lasting = {name: earlier[name] for name in _LASTING if name in earlier}
        self.write(
            "description", {"format": FORMAT, "created": time.time()} | description | lasting
        )

    def claim(self) -> None:
        """Mark the run as alive. The operating system clears the mark if the process dies."""
        try:
            self._lock.acquire()
        except filelock.Timeout:
            raise BadInput("That run is still alive, in another process.") from None

    def release(self) -> None:
        self._lock.release(force=True)

    def is_alive(self) -> bool:
        try:
            with filelock.FileLock(self._lock.lock_file, blocking=False):
                return False
        except filelock.Timeout:
            return True

    def read(self, name: str) -> Plain:
        """A JSON file's content, or nothing if it has not been written."""
        try:
            content: Plain = json.loads((self.path / f"{name}.json").read_bytes())
        except FileNotFoundError:
            return {}
        return content

    def write(self, name: str, content: Plain) -> None:
        write_atomically(self.path / f"{name}.json", json.dumps(content).encode())

    def set_status(self, state: str, **details: Any) -> None:
        self.write("status", {"state": state, "time": time.time()} | details)

    def add_artifact(self, name: str, content: bytes) -> None:
        path = self.artifacts / name
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)

    def is_delivered(self) -> bool:
        return bool(
            self.read("receipt").get("delivered", "never") == self.read("status").get("time")
        )

    def remove(self) -> None:
        self.release()
        if self.path.exists():
            shutil.rmtree(self.path)
