"""Ray nodes and an MLflow server for tests to break. Start them only where there is no way out."""

import secrets
import sys
import tempfile
from pathlib import Path

from helpers import Started, wait_for

RAY = str(Path(sys.executable).with_name("ray"))


def cluster_environment():
    """Token authentication, and none of Ray's or MLflow's calls to outside addresses."""
    home = Path(tempfile.mkdtemp(prefix="ray", dir="/tmp"))
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "HOME": str(home),
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        # A dead node is noticed in seconds, and not in half a minute.
        "RAY_health_check_initial_delay_ms": "1000",
        "RAY_health_check_period_ms": "500",
    }


def ray_node(env, ip, cpus, head=None, prefix=()):
    role = [f"--address={head}"] if head else ["--head", "--port=6379", "--include-dashboard=false"]
    role += [] if head else [f"--temp-dir={env['HOME']}/t"]
    options = [f"--node-ip-address={ip}", f"--num-cpus={cpus}", "--object-store-memory=100000000"]
    node = Started("start", *role, *options, program=[*prefix, RAY], env=env)
    assert node.process.wait() == 0, node.output
    return node


def mlflow_server(env, store, artifacts, prefix=()):
    options = ["--backend-store-uri", store, "--artifacts-destination", str(artifacts)]
    program = [*prefix, sys.executable, "-m", "mlflow", "server", "--workers=1", "--port=5000"]
    server = Started(*options, program=program, env=env)
    wait_for(lambda: "startup complete" in server.output or server.process.poll() is not None)
    assert server.process.poll() is None, server.output
    return server
