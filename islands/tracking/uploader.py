"""The driver's end of the one process that writes to MLflow.

It is a process and not a thread, so that neither MLflow's import nor its work holds the
interpreter that the evolution needs.
"""

import atexit
import contextlib
import json
import math
import select
import subprocess
import sys
import threading
import time
from collections.abc import Callable

from islands.core.types import Plain
from islands.storage.folder import Folder


class Uploader:
    _shared: dict[str, "Uploader"] = {}  # noqa: RUF012

    def __init__(self, uri: str) -> None:
        self.uri = uri
        self._lock = threading.Lock()
        self._submitted: dict[str, Folder] = {}
        self._flushes = 0
        self._start()

    @classmethod
    def to(cls, uri: str) -> "Uploader":
        """The uploader for a store. It stays until another store is used, or the program ends."""
        if uri not in cls._shared:
            cls.stop_all()
            cls._shared[uri] = cls(uri)
        return cls._shared[uri]

    @classmethod
    def stop_all(cls) -> None:
        while cls._shared:
            cls._shared.popitem()[1]._stop()

    def submit(self, folder: Folder) -> None:
        """Say that a folder has news. Never waits for the store."""
        with self._lock:
            self._submitted[folder.key] = folder
            if self._process.poll() is None:
                self._send({"folder": str(folder.path)})
            else:
                self._replace()

    def flush(
        self, timeout: float | None, meanwhile: Callable[[], None] | None = None
    ) -> str | None:
        """Wait until MLflow holds all that was submitted. If it does not, say why."""
        with self._lock:
            if self._process.poll() is not None:
                self._replace()
            self._flushes += 1
            self._send({"flush": self._flushes})
        deadline, out = time.monotonic() + (timeout or math.inf), self._process.stdout
        assert out is not None
        while time.monotonic() < deadline:
            if select.select([out], [], [], 0.1)[0]:
                if not (line := out.readline()):
                    return "the process that writes to it has died"
                number, error = json.loads(line)
                if number == self._flushes:  # others answer a wait that was interrupted
                    self._submitted.clear()
                    return str(error) if error else None
            elif meanwhile is not None:
                meanwhile()
        return "there was no time to finish"

    def _start(self) -> None:
        # In its own session, so that Ctrl-C leaves it free to record the interruption.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "islands.tracking.upload_process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        self._send({"uri": self.uri})  # not as an argument, which other users could read

    def _replace(self) -> None:
        self._stop()
        self._start()
        for folder in self._submitted.values():
            self._send({"folder": str(folder.path)})

    def _send(self, message: Plain) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(BrokenPipeError, ValueError):  # a dead one is replaced
            self._process.stdin.write(json.dumps(message).encode() + b"\n")

    def _stop(self) -> None:
        with self._process:
            self._process.kill()


atexit.register(Uploader.stop_all)
