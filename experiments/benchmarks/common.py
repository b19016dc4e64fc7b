import json
import multiprocessing
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor

QUICK = {"runtime": "local", "tracking": "none"}
lines = []
"""What the benchmark under way has reported."""


def timed(function, *arguments, **options):
    """What the call returns, and its seconds."""
    started = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - started


def command(*arguments):
    """The JSON that a fresh `islands` process prints."""
    line = [sys.executable, "-m", "islands", *arguments, "--json"]
    return json.loads(subprocess.run(line, check=True, capture_output=True).stdout)


def as_arguments(config):
    return [f"{key}={value}" for key, value in config.items()]


def say(line):
    lines.append(line)
    print(line, flush=True)


def header(*columns):
    say("")
    row(*columns)
    say("|---" * len(columns) + "|")


def row(*cells):
    say("| " + " | ".join(map(str, cells)) + " |")


def in_parallel(function, cases):
    """For figures that count evaluations, not seconds."""
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(function, *zip(*cases, strict=True)))
