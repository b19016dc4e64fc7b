"""The folder of one run or sweep. Whatever reaches MLflow is written here first."""

import contextlib
import hashlib
import json
import os
import shutil
import time
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import filelock

from islands.core.folders import can_write, private_temporary_folder, private_temporary_path
from islands.core.types import Plain
from islands.errors import BadInput

ROOT = ".islands"
FORMAT = 2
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


def _stand_in_root() -> Path:
    """Where the runs of a working folder are kept if it cannot be written."""
    return private_temporary_folder() / hashlib.sha256(os.fsencode(Path.cwd())).hexdigest()[:16]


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
        root = Path.cwd() / ROOT
        try:
            return cls((root if can_write(root) else _stand_in_root()) / uuid.uuid4().hex)
        except OSError as error:
            raise BadInput(f"{root} cannot be written, and {error}.") from None

    @classmethod
    def named(cls, key: str) -> "Folder":
        """The working folder's run of that name, which need not exist."""
        return cls(Path.cwd() / ROOT / key)

    @classmethod
    def all(cls) -> Iterator["Folder"]:
        roots = [Path.cwd() / ROOT]
        with contextlib.suppress(OSError):
            roots += [_stand_in_root()] if private_temporary_path().exists() else []
        return (cls(path.parent) for root in roots for path in root.glob("*/status.json"))

    @classmethod
    def find(cls, id: str, among: Iterable["Folder"] | None = None) -> "Folder":
        """By the start of its MLflow id or of its own name, or `last`."""
        among = cls.all() if among is None else among
        if id == "last":
            described = [(folder.read("description"), folder) for folder in among]
            tops = {own["created"]: folder for own, folder in described if "sweep" not in own}
            found = [tops[max(tops)]] if tops else []
        else:
            names = {folder: (folder.key, folder.public_id()) for folder in among}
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

    def run_at(self, point: Plain, seed: int) -> "Folder":
        """The folder of one of a sweep's runs, whether or not that has started."""
        identity = json.dumps([self.key, point, seed])
        return self.sibling(hashlib.sha256(identity.encode()).hexdigest()[:32])

    def has_checkpoint(self) -> bool:
        return any(self.path.glob("checkpoint-*"))

    def runs(self) -> list["Folder"]:
        """Those of a sweep, oldest first."""
        siblings = (Folder(path.parent) for path in self.path.parent.glob("*/status.json"))
        described = [(folder.read("description"), folder) for folder in siblings]
        own = [(about["created"], f) for about, f in described if about.get("sweep") == self.key]
        return [folder for _, folder in sorted(own, key=lambda pair: pair[0])]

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
        except OSError as error:
            raise BadInput(f"{self.path} cannot be written: {error.strerror}.") from None

    def release(self) -> None:
        self._lock.release(force=True)

    def is_alive(self) -> bool:
        try:
            with filelock.FileLock(self._lock.lock_file, blocking=False):
                return False
        except filelock.Timeout:
            return True
        except OSError:  # in a folder that cannot be written
            return False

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

    def is_ahead_of_store(self) -> bool:
        """Whether it is unfinished, or MLflow does not hold all of it."""
        return self.read("status")["state"] != FINISHED or not self.is_delivered()

    def remove(self) -> None:
        self.release()
        if self.path.exists():
            shutil.rmtree(self.path)
