"""Usage: python -m experiments.campaigns [NAME ...]

Runs the campaigns of docs/experiments.md, prints their verdicts and redraws their pictures.
"""

import sys

import islands
from experiments.pictures import keep

PICTURES = {
    "rate_and_radius": "heat_map.png",
    "cumulative_selection": "convergence.png",
    "migration_on_traps": "heat_map.png",
    "migration_on_trees": "heat_map.png",
    "recombination_or_mutation": "heat_map.png",
    "diploid_or_haploid": None,
    "operator_weights": None,
}

for name in sys.argv[1:] or PICTURES:
    sweep = islands.sweep({"experiment": name, "tracking": "none"})
    print(f"\n{name}\n{sweep.verdict}")
    if PICTURES[name]:
        keep(f"{name}.png", sweep.pictures()[PICTURES[name]])
