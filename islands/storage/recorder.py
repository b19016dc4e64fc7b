"""Writing a run: its records are appended, and a checkpoint holds an offset into them."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from islands.core.types import Columns, Plain
from islands.errors import BadInput, RunFailed
from islands.storage import format_1, frames
from islands.storage.folder import FORMAT, RUNNING, Folder, write_atomically
from islands.storage.tables import read_chunks

MOST_BUFFERED_BYTES = 16 * 2**20
_SO_FAR = "unfinished"


class Recorder:
    """Goes on from the newest checkpoint, if the folder has one.

    A run that is not to be kept makes no folder before its first checkpoint.
    """

    def __init__(
        self,
        folder: Folder,
        description: Plain,
        submit: Callable[[Folder], None],
        *,
        keep: bool,
    ) -> None:
        self.folder = folder
        self.is_kept = keep
        self._unwritten_description: Plain | None = description
        self._submit = submit
        self._buffer: list[bytes] = []
        self.saved = newest_intact_checkpoint(folder)
        """The newest checkpoint. It has no `state` before the first."""
        self.is_resumed = "state" in self.saved
        for path in _checkpoints(folder):
            if path > _path(folder, self.saved["number"]):
                path.unlink()  # its offset would point into records that are about to be replaced
                (folder.path / _SO_FAR).unlink(missing_ok=True)
        self._written = self.saved["offset"]
        if keep or folder.path.exists():
            self.report(RUNNING)

    def add(self, tables: dict[str, Columns]) -> None:
        if tables:
            self._buffer.append(frames.encode({"time": time.time(), "tables": tables}))
        if sum(map(len, self._buffer)) > MOST_BUFFERED_BYTES:
            self._flush()

    def checkpoint(self, state: Plain, seconds: float) -> None:
        self._flush()
        number = self.saved["number"] + 1
        saved = {"format": FORMAT, "number": number, "offset": self._written, "seconds": seconds}
        try:
            content = frames.encode(saved | {"state": state})
        except TypeError as error:
            raise RunFailed(f"An algorithm's memory cannot be saved. {error}") from None
        write_atomically(_path(self.folder, number), content)
        self.saved = saved | {"state": state}
        _path(self.folder, number - 2).unlink(missing_ok=True)

    def note_so_far(self, so_far: Plain) -> None:
        """Keep the `result` and the further `tables` that the newest checkpoint would end with."""
        write_atomically(self.folder.path / _SO_FAR, frames.encode(so_far))

    def rewind(self) -> None:
        """Forget the records since the newest checkpoint: they will be made again."""
        self._buffer.clear()
        self._written = self.saved["offset"]

    def report(self, state: str, **details: Any) -> None:
        """Publish the status. Until there is a result, it covers only what a checkpoint covers."""
        self._create()
        if "result" in details:
            self._flush()
        offset = self._written if "result" in details else self.saved["offset"]
        self.folder.set_status(state, offset=offset, **details)
        if "result" in details:
            (self.folder.path / _SO_FAR).unlink(missing_ok=True)
        self._submit(self.folder)

    def chunks(self) -> Iterator[Plain]:
        yield from read_chunks(self.folder.records, 0, self._written)
        yield from map(frames.decode, self._buffer)

    def compressed(self) -> bytes:
        """All the records, as their frames."""
        written = self.folder.records.read_bytes()[: self._written] if self._written else b""
        return b"".join([written, *self._buffer])

    def _create(self) -> None:
        if self._unwritten_description is not None:
            self.folder.open(self._unwritten_description)
            self._unwritten_description = None

    def _flush(self) -> None:
        self._create()
        with self.folder.records.open("ab") as file:
            file.truncate(self._written)
            file.writelines(self._buffer)
            file.flush()
            os.fsync(file.fileno())
        self._written += sum(map(len, self._buffer))
        self._buffer.clear()


def _path(folder: Folder, number: int) -> Path:
    return folder.path / f"checkpoint-{number:08}"


def _checkpoints(folder: Folder) -> list[Path]:
    return sorted(folder.path.glob("checkpoint-" + "[0-9]" * 8), reverse=True)


def read_so_far(folder: Folder) -> Plain:
    """What `Recorder.note_so_far` was last given, or nothing."""
    with contextlib.suppress(OSError), (folder.path / _SO_FAR).open("rb") as file:
        return frames.read(file)
    return {}


def newest_intact_checkpoint(folder: Folder) -> Plain:
    recorded = folder.records.stat().st_size if folder.records.exists() else 0
    for path in _checkpoints(folder):
        with contextlib.suppress(frames.Damaged, FileNotFoundError), path.open("rb") as file:
            checkpoint = frames.read(file)
            if checkpoint["format"] > FORMAT:
                raise BadInput(f"{path} was written by a newer release of islands.")
            if checkpoint["offset"] <= recorded:
                if checkpoint["format"] == 1:
                    checkpoint["state"] = format_1.upgraded(checkpoint["state"])
                return checkpoint
    return {"format": FORMAT, "number": 0, "offset": 0, "seconds": 0.0}
