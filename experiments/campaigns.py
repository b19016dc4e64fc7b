"""Usage: python -m experiments.campaigns [NAME ...]

Runs the campaigns of docs/experiments.md, prints their verdicts and redraws their pictures.
"""

import sys
from pathlib import Path

import islands

IMAGES = Path(__file__).parents[1] / "docs" / "images"
PICTURES = {
    "rate_and_radius": "heat_map.png",
    "cumulative_selection": "convergence.png",
    "migration_on_traps": "heat_map.png",
    "migration_on_trees": "heat_map.png",
}

for name in sys.argv[1:] or PICTURES:
    sweep = islands.sweep({"experiment": name, "tracking": "none"})
    print(f"\n{name}\n{sweep.verdict}")
    (IMAGES / f"{name}.png").write_bytes(sweep.pictures()[PICTURES[name]])
