"""What coordination costs, from islands so small that their own work is next to nothing."""

import time
from unittest import mock

import islands
from experiments.benchmarks.common import header, row, timed
from islands.runtime import ray_runtime
from islands.runtime.transport import RayTransport

TINY = {"problem": "sphere", "population": 4, "migration.every": 1, "runtime.actors": 2}


def per_epoch(count):
    """Milliseconds of wall time, and of the driver's CPU time."""
    cpu = time.process_time()
    result = islands.run(TINY | {"islands": count, "tracking": "none", "stop.seconds": 2})
    seconds = result.seconds_evolving, time.process_time() - cpu
    return [f"{1000 * spent / result.generations:.2f}" for spent in seconds]


def main():
    islands.run(TINY | {"stop.generations": 1})
    columns = ["epoch, ms", "driver's CPU, ms"]
    header("islands", *columns, *(f"by Ray calls: {name}" for name in columns), "MLflow, s")
    for count in (2, 8, 32, 128, 512, 1024):
        by_sockets = per_epoch(count)
        # As on a cluster.
        with mock.patch.object(ray_runtime, "transport_for", lambda _: RayTransport()):
            by_calls = per_epoch(count)
        result, seconds = timed(islands.run, TINY | {"islands": count, "stop.generations": 30})
        row(count, *by_sockets, *by_calls, f"{seconds - result.seconds:.1f}")
