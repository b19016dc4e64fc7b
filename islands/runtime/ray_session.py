"""Starting Ray so that a local run stays local, or joining a cluster."""

import atexit
import contextlib
import logging
import os
import secrets
import shutil
import signal
import site
import socket
import tempfile
import threading
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path

import psutil

from islands.core.secrets import without_credentials
from islands.errors import BadInput
from islands.runtime.settings import OnRay

# Ray reads some of these as it is imported.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_USAGE_STATS_REPORT_URL"] = ""
os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"

import ray
from ray._private import ray_constants
from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

__all__ = ["Session", "ray", "set_environment"]
OBJECT_STORE_BYTES = 512 * 2**20
LONGEST_TEMPORARY_PATH = 22
"""A socket's path may have 107 bytes, and Ray and our own folder need the rest."""


class Session:
    """This process's connection to Ray. It outlives a run, so that the next starts at once."""

    current: "Session | None" = None

    def __init__(self, settings: OnRay) -> None:
        self.settings = settings
        self.restored_environment: dict[str, str | None] = {}
        """What an actor must put back, because Ray was started with other values."""
        self.scratch: Path | None = None
        """The folder of a private Ray: one that this process started."""
        self._is_ours = not ray.is_initialized()

    @classmethod
    def open(cls, settings: OnRay) -> "Session":
        wanted = OnRay(settings.address, None if settings.address else settings.cpus)
        if cls.current is not None and (cls.current.settings != wanted or not ray.is_initialized()):
            cls.shut_down()
        if cls.current is None:
            cls.current = cls(wanted)
            try:
                cls.current._connect()
            except BaseException as error:
                cls.shut_down()
                if isinstance(error, SystemExit):  # Ray's own answer to SIGTERM, while it starts
                    raise KeyboardInterrupt from None
                raise
            finally:
                # Registered after Ray's own exit handlers, so that it runs before them.
                atexit.unregister(cls.shut_down)
                atexit.register(cls.shut_down)
        return cls.current

    @classmethod
    def shut_down(cls) -> None:
        session, cls.current = cls.current, None
        if session is None or not session._is_ours:
            return
        started = session._processes()
        with _own_signal_handlers():
            ray.shutdown()
        AuthenticationTokenLoader.instance().reset_cache()
        # Ray's agents would linger for a minute, and a start that was cut short leaves more.
        for process in started:
            with contextlib.suppress(psutil.Error):
                process.kill()
        if session.scratch is not None:
            shutil.rmtree(session.scratch, ignore_errors=True)

    def _connect(self) -> None:
        if not self._is_ours:
            return
        AuthenticationTokenLoader.instance().reset_cache()  # an earlier Ray's token is kept there
        with _own_signal_handlers(), warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            if self.settings.address is None:
                self._start()
            else:
                self._join(self.settings.address)

    def _start(self) -> None:
        is_short = len(os.fsencode(tempfile.gettempdir())) <= LONGEST_TEMPORARY_PATH
        self.scratch = Path(tempfile.mkdtemp(prefix="isl", dir=None if is_short else "/tmp"))
        # Ray asks cloud metadata addresses where it runs, unless this file is in its home.
        (self.scratch / "ray_bootstrap_config.yaml").write_text("{}")
        private = {
            "HOME": str(self.scratch),
            "PYTHONUSERBASE": site.getuserbase(),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # listen on loopback only
            "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(32),
        }
        self.restored_environment = {"HOME": os.environ.get("HOME")}
        ray_constants.ENABLE_RAY_CLUSTER = False
        with _environment(private):
            ray.init(
                address="local",
                num_cpus=self.settings.cpus,
                object_store_memory=OBJECT_STORE_BYTES,
                include_dashboard=False,
                log_to_driver=False,
                logging_level=logging.ERROR,
                _temp_dir=str(self.scratch),
            )

    def _join(self, address: str) -> None:
        shown = without_credentials(address)
        ray_constants.ENABLE_RAY_CLUSTER = True
        try:
            if address != "auto":
                # Ray would retry an address that does not answer for minutes.
                host, _, port = address.split("://")[-1].rpartition(":")
                socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
            ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, ValueError, OverflowError, ray.exceptions.RayError) as error:
            raise BadInput(
                f"runtime.address={shown} is not the HOST:PORT of a Ray cluster that can be "
                f"joined: {error}"
            ) from None

    def _processes(self) -> list[psutil.Process]:
        found = []
        for child in psutil.Process().children():
            with contextlib.suppress(psutil.Error):
                if self.scratch is not None and str(self.scratch) in " ".join(child.cmdline()):
                    found += [child, *child.children(recursive=True)]
        return found


def set_environment(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


@contextlib.contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    set_environment(values)
    try:
        yield
    finally:
        set_environment(before)


@contextlib.contextmanager
def _own_signal_handlers() -> Iterator[None]:
    """Ray replaces the handler of SIGTERM with one that exits at once."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread() and handler is not None:
            signal.signal(signal.SIGTERM, handler)
