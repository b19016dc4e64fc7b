"""What safety costs: checkpoints, memory over a long run, and the time to leave after Ctrl-C."""

import contextlib
import signal
import subprocess
import sys
import time
from collections import Counter
from unittest import mock

import psutil

import islands
from experiments.benchmarks.common import header, row, timed
from islands.runtime.remote import SpreadGroup
from islands.runtime.run_loop import RunLoop
from islands.storage.recorder import Recorder

COMMAND = [sys.executable, "-m", "islands"]
JOBS = {"IslandsActor": "the actors", "islands.tracking": "the uploader to MLflow"}
SAVING = [(SpreadGroup, "states"), (RunLoop, "_save"), (Recorder, "report")]


def share_spent_saving(config):
    """All the time for which the islands stand still, the final checkpoint included."""
    spent = []

    def stopwatch(method):
        def watched(*arguments, **options):
            value, seconds = timed(method, *arguments, **options)
            spent.append(seconds)
            return value

        return watched

    with contextlib.ExitStack() as stack:
        for owner, name in SAVING:
            stack.enter_context(mock.patch.object(owner, name, stopwatch(getattr(owner, name))))
        result = islands.run(config)
    return sum(spent) / result.seconds_evolving


def started(*arguments):
    return psutil.Popen(
        [*COMMAND, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def megabytes_over_time(process):
    """The resident memory of a command and of all that it started, by their jobs."""
    samples = []
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            sample = Counter({"the driver": process.memory_info().rss / 1e6})
            for child in process.children(recursive=True):
                line = " ".join(child.cmdline())
                job = next((job for word, job in JOBS.items() if word in line), "the rest of Ray")
                sample[job] += child.memory_info().rss / 1e6
            samples.append(sample)
        time.sleep(0.5)
    return samples[:-8]  # the last seconds are the shutdown


def main():
    header("8 islands of", "state", "share of a 20 s run spent saving")
    for population, variables in ((100, 30), (500, 200)):
        config = {"problem": "rastrigin", "problem.dimension": variables, "islands": 8}
        config |= {"population": population, "stop.seconds": 20, "runtime.actors": 2}
        size = f"{64e-6 * population * variables:.1f} MB"
        row(f"{population} x {variables}", size, f"{share_spent_saving(config):.2%}")
    islands.shutdown()

    header("MB, over 5 million generations of 4 islands", "30%", "50%", "70%", "90%", "peak")
    long = ["problem=rastrigin", "population=20", "migration.every=100", "stop.generations=5e6"]
    samples = megabytes_over_time(started("run", *long))
    picks = [samples[len(samples) * tenth // 10] for tenth in (3, 5, 7, 9)]
    for job in picks[0]:
        peak = max(sample[job] for sample in samples)
        row(job, *(f"{pick[job]:.0f}" for pick in picks), f"{peak:.0f}")

    header("signal", "sent after, s", "seconds to exit")
    endless = ["problem=rastrigin", "stop.generations=1e9"]
    for command, number, after in (
        ("run", signal.SIGINT, 2),
        ("run", signal.SIGTERM, 4),
        ("run", signal.SIGINT, 10),
        ("sweep", signal.SIGTERM, 12),
    ):
        process = started(command, *endless)
        time.sleep(after)
        process.send_signal(number)
        status, seconds = timed(process.wait)
        assert status == 130, status
        row(f"{number.name} to a {command}", after, f"{seconds:.1f}")
