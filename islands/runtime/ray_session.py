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
from collections.abc import Iterator
from pathlib import Path

import psutil
import ray
from ray._private import ray_constants
from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

from islands.core.environment import environment
from islands.errors import BadInput
from islands.runtime.settings import OnRay
from islands.secrets import without_credentials

_QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_USAGE_STATS_REPORT_URL": ""}
__all__ = ["Session", "ray"]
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
        self._node: object = None
        """Ray's handle on the connection, which changes if the caller makes another."""
        self._undo = contextlib.ExitStack()

    @classmethod
    def open(cls, settings: OnRay) -> "Session":
        address = _address(settings)
        wanted = OnRay(address, None if address else settings.cpus)
        if cls.current is not None and (cls.current.settings != wanted or cls.current._is_over()):
            cls.shut_down()
        is_callers = ray.is_initialized() and not (cls.current and cls.current._is_ours)
        if address and settings.address and is_callers:
            _require_connected_to(settings.address)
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
        if not (session._node and session._is_over() and ray.is_initialized()):  # the caller's
            with _own_signal_handlers():
                ray.shutdown()
            AuthenticationTokenLoader.instance().reset_cache()
        session._undo.close()
        # Ray's agents would linger for a minute, and a start that was cut short leaves more.
        for process in started:
            with contextlib.suppress(psutil.Error):
                process.kill()
        if session.scratch is not None:
            shutil.rmtree(session.scratch, ignore_errors=True)

    def is_local(self) -> bool:
        """Whether this process started Ray, and it has no other node."""
        node = ray._private.worker._global_node
        return bool(self.scratch or (node is not None and node.head and len(ray.nodes()) == 1))

    def _is_over(self) -> bool:
        return not ray.is_initialized() or ray._private.worker._global_node is not self._node

    def _connect(self) -> None:
        if self._is_ours:
            AuthenticationTokenLoader.instance().reset_cache()  # it holds an earlier Ray's token
            # With this off, Ray listens on loopback only.
            is_cluster = self.settings.address is not None
            self._undo.enter_context(_constant("ENABLE_RAY_CLUSTER", is_cluster))
            with (
                environment(_QUIET),
                _constant("RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),  # it would upload the folder
                _own_signal_handlers(),
                warnings.catch_warnings(action="ignore", category=FutureWarning),
            ):
                if self.settings.address is None:
                    self._start()
                else:
                    self._join(self.settings.address)
        self._node = ray._private.worker._global_node

    def _start(self) -> None:
        is_short = len(os.fsencode(tempfile.gettempdir())) <= LONGEST_TEMPORARY_PATH
        self.scratch = Path(tempfile.mkdtemp(prefix="isl", dir=None if is_short else "/tmp"))
        # Ray asks cloud metadata addresses where it runs, unless this file is in its home.
        (self.scratch / "ray_bootstrap_config.yaml").write_text("{}")
        # numba and matplotlib choose their folders as they are imported, here and in the actors.
        home = Path(os.path.expanduser("~"))  # noqa: PTH111 (Path raises for a user with no home)
        folders = {
            "HOME": str(self.scratch),
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(home / ".cache"),
            "XDG_CONFIG_HOME": os.environ.get("XDG_CONFIG_HOME") or str(home / ".config"),
        }
        private = folders | {
            "PYTHONUSERBASE": site.getuserbase(),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # listen on loopback only
            "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(32),
        }
        self.restored_environment = {name: os.environ.get(name) for name in folders}
        with environment(private):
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
        key = "RAY_ADDRESS" if address == os.environ.get("RAY_ADDRESS") else "runtime.address"
        try:
            if address != "auto":
                # Ray would retry an address that does not answer for minutes.
                host, _, port = address.split("://")[-1].rpartition(":")
                socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
            ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, ValueError, OverflowError, ray.exceptions.RayError) as error:
            raise BadInput(
                f"{key}={without_credentials(address)} is not the HOST:PORT of a Ray cluster that "
                f"can be joined: {error}"
            ) from None

    def _processes(self) -> list[psutil.Process]:
        found = []
        for child in psutil.Process().children():
            with contextlib.suppress(psutil.Error):
                if self.scratch is not None and str(self.scratch) in " ".join(child.cmdline()):
                    found += [child, *child.children(recursive=True)]
        return found


def _address(settings: OnRay) -> str | None:
    """None for a private Ray. As in `ray.init`, the environment names the usual cluster."""
    address = settings.address or os.environ.get("RAY_ADDRESS")
    return None if address in ("", "local") else address


def _require_connected_to(address: str) -> None:
    """A process can be on one cluster only, and the caller has chosen it already."""

    def resolved(place: str) -> tuple[str, str]:
        host, _, port = place.split("://")[-1].rpartition(":")
        with contextlib.suppress(OSError, ValueError):
            host = socket.gethostbyname(host)
        return ("127.0.0.1" if host == ray.util.get_node_ip_address() else host), port

    if address == "auto" or ray.util.client.ray.is_connected():
        return
    if resolved(address) != resolved(current := ray.get_runtime_context().gcs_address or ""):
        raise BadInput(
            f"runtime.address is {without_credentials(address)}, but this program has called "
            f"ray.init() and is on {current}. Call ray.shutdown() first, or leave the key out."
        )


@contextlib.contextmanager
def _constant(name: str, value: bool) -> Iterator[None]:
    """Ray reads these from the environment as it is imported, which the caller may have done."""
    earlier = getattr(ray_constants, name)
    setattr(ray_constants, name, value)
    try:
        yield
    finally:
        setattr(ray_constants, name, earlier)


@contextlib.contextmanager
def _own_signal_handlers() -> Iterator[None]:
    """Ray replaces the handler of SIGTERM with one that exits at once."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread() and handler is not None:
            signal.signal(signal.SIGTERM, handler)
