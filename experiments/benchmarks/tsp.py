"""TSPLIB's instances with their cities shuffled. $TSPLIB is a folder of them, with optima.json."""

import json
import os
import re
from pathlib import Path

import numpy as np

import islands
from experiments.benchmarks.common import header, row, say
from islands.problems.tsp.tsplib import read_tsplib
from islands.spaces.tours import MATRIX

DATA = "TSPLIB"
SMALL, SHOWN = 1200, 400


def shuffled(path):
    """A copy in another order. Some instances are stored in their best order."""
    text, copy = path.read_text(), Path(path.name)
    metric, labels, _ = read_tsplib(path, text)
    order = np.random.default_rng(0).permutation(len(labels))
    if metric.kind == MATRIX:
        head = "EDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION"
        lines = [" ".join(map(str, line)) for line in metric.table[order][:, order]]
    else:
        head = re.search("EDGE_WEIGHT_TYPE.*", text)[0] + "\nNODE_COORD_SECTION"
        nodes = text.partition("NODE_COORD_SECTION")[2].strip().splitlines()
        lines = [f"{n} {nodes[city].split(maxsplit=1)[1]}" for n, city in enumerate(order, 1)]
    copy.write_text("\n".join([f"DIMENSION: {len(order)}", head, *lines, "EOF"]))
    return copy, len(order)


def main():
    folder = Path(os.environ[DATA])
    header("instance", "limit, s", "above the optimum", "seconds")
    reached = []
    for name, optimum in json.loads((folder / "optima.json").read_text()).items():
        path, cities = shuffled(folder / f"{name}.tsp")
        if cities > 5000:
            continue
        limit = 60 if cities <= SMALL else 300
        config = {"problem.data": path, "stop.seconds": limit, "stop.target": optimum}
        result = islands.run({"problem": "tsp"} | config)
        excess = result.best_value / optimum - 1
        reached += [excess == 0] * (cities <= SMALL)
        if cities >= SHOWN or excess or result.seconds_evolving > 3:
            row(name, limit, f"{excess:.3%}", f"{result.seconds_evolving:.1f}")
    say(
        f"\n{sum(reached)} of the {len(reached)} instances of up to {SMALL:,} cities reach their "
        "optimum. Those not shown reach it within 3 s."
    )
