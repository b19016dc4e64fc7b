"""MLflow's UI, served on loopback."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from islands.errors import BadInput, RunFailed
from islands.secrets import redacted, secrets_of_uri
from islands.tracking.settings import QUIET, with_driver

HOST, USUAL_PORT = "127.0.0.1", 5000


def free_port(wanted: int | None) -> int:
    """The wanted port; with none wanted, the usual one or any other."""
    for port in [USUAL_PORT, 0] if wanted is None else [wanted]:
        with contextlib.suppress(OSError, OverflowError), socket.create_server((HOST, port)) as s:
            return int(s.getsockname()[1])
    raise BadInput(f"Port {wanted} is in use, or is not allowed.")


@contextlib.contextmanager
def serving(uri: str, port: int) -> Iterator[subprocess.Popen[bytes]]:
    """A server that answers. By default MLflow's would take 16 processes and 2.4 GB."""
    environment = {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_BACKEND_STORE_URI": with_driver(uri),  # other users could read an argument
    }
    options = ["--host", HOST, "--port", str(port), "--workers", "1"]
    with tempfile.TemporaryFile() as log:
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", "mlflow", "server", *options],
            env=os.environ | QUIET | environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            while not _answers(port):
                if server.poll() is not None:
                    log.seek(0)
                    output = redacted(log.read().decode(errors="replace"), secrets_of_uri(uri))
                    raise RunFailed(f"MLflow's server did not start:\n{output[-2000:]}")
                time.sleep(0.1)
            yield server
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
