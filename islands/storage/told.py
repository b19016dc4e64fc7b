"""The results that an `Optimizer` was told. Each is on disk before `tell` returns."""

import contextlib
import os
import time
from collections.abc import Iterator

from islands.core.evaluations import Evaluations
from islands.storage import frames
from islands.storage.folder import Folder

SYNC_SECONDS = 0.1
"""Results that come faster survive a killed process, and may be lost only in a power cut."""


class ToldLog:
    def __init__(self, folder: Folder) -> None:
        self._path = folder.path / "told"
        self._synced = -SYNC_SECONDS
        self._length = 0

    def read(self) -> Iterator[tuple[int, Evaluations]]:
        """Each trial's id and result, up to any that a crash cut short."""
        with contextlib.suppress(FileNotFoundError, frames.Damaged), self._path.open("rb") as file:
            while True:
                entry = frames.read(file)
                self._length = file.tell()
                yield entry["id"], Evaluations(**entry["result"])

    def append(self, id: int, result: Evaluations) -> None:
        frame = frames.encode({"id": id, "result": result.save()})
        with self._path.open("ab") as file:
            file.truncate(self._length)
            file.write(frame)
            if time.monotonic() > self._synced + SYNC_SECONDS:
                file.flush()
                os.fsync(file.fileno())
                self._synced = time.monotonic()
        self._length += len(frame)

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
