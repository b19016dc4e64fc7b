"""Usage: python -m experiments.gallery [PICTURE ...]

Does the runs of docs/gallery.md, and copies their pictures from MLflow.
"""

import contextlib
import sys
import tempfile
from pathlib import Path

import matplotlib
import numpy as np

import islands
from experiments.pictures import keep

PORTRAIT = Path(matplotlib.get_data_path(), "sample_data", "grace_hopper.jpg")
REARRANGED = {
    f"mutation.{kind}": 0.01 for kind in ("inversion", "deletion", "duplication", "translocation")
}
RUNS = {
    "front.png": {"problem": "dtlz2", "population": 200},
    "tour.png": {"problem": "tsp", "problem.data": "cities.csv"},
    "chromosomes.png": {"problem": "environment", "genome.chromosomes": 3} | REARRANGED,
    "butterflies.png": {"problem": "butterflies"},
    "automaton.png": {"problem": "automaton"},
    "formula.png": {"problem": "symbolic", "problem.data": "law.csv", "problem.response": "z"},
    "ant.png": {"problem": "ant"},
    "mobile.png": {"problem": "mobile"},
    "density.png": {"problem": "density"},
    "pattern.png": {"problem": "pattern"},
    "lsystem.png": {"problem": "lsystem"},
    "plant.png": {"problem": "plant"},
    "biomorphs.png": {"problem": "biomorph"},
    "letters.png": {"problem": "letters", "problem.data": PORTRAIT},
}


def write_tables():
    rng = np.random.default_rng(0)
    cities = (rng.normal(size=(800, 2)) + rng.uniform(0, 16, (8, 2)).repeat(100, 0)).round(4)
    np.savetxt("cities.csv", cities, "%.4f", ",", header="x,y", comments="")
    x, y = rng.uniform(1, 5, (2, 200))
    law = np.column_stack([x, y, 2.5 * np.sin(1.3 * x) / y + 7])
    np.savetxt("law.csv", law, delimiter=",", header="x,y,z", comments="")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_tables()
        for name in sys.argv[1:] or RUNS:
            result = islands.run(RUNS[name])
            print(
                name, result.best_value, f"{result.seconds_evolving:.1f} s", str(result.best)[:99]
            )
            keep(name, next(Path("mlruns").glob(f"**/{result.id}/artifacts/{name}")).read_bytes())
        islands.shutdown()
