"""Every problem under its own search."""

from pathlib import Path

import islands
from experiments.benchmarks.common import header, row
from experiments.gallery import RUNS, write_tables
from islands.config.catalogue import Catalogue
from islands.config.run_config import Composer

SECONDS = 2
FROM_GALLERY = {"tsp": "tour.png", "symbolic": "formula.png", "letters": "letters.png"}
NEEDS = {name: RUNS[picture] for name, picture in FROM_GALLERY.items()} | {
    "function": {"problem.target": lambda x: x @ x, "problem.space": [(-1, 1)] * 10},
    "program": {
        "problem.command": "echo {x}",
        "problem.space": {"x": (1, 2)},
        "problem.noisy": True,
    },
    "fit": {"problem.data": Path("law.csv"), "problem.model": "z ~ a*sin(b*x)/y + c"},
    "breeding": {"problem.clicks": [1] * 2001, "stop.generations": 2000},
}


def main():
    write_tables()
    header("problem", "algorithm", "genomes", "evaluations per second")
    for name in Catalogue().options("problem"):
        config = {"problem": name, "stop.seconds": SECONDS, "stop.target": None} | NEEDS.get(
            name, {}
        )
        settings, result = Composer().compose(config).settings, islands.run(config)
        rate = float(f"{result.evaluations / result.seconds_evolving:.2g}")
        row(
            name,
            settings["algorithm"],
            f"{settings['islands']} x {settings['population']}",
            f"{rate:,.0f}",
        )
