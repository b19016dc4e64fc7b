"""Usage: python -m experiments.schema

Does a schema's share grow as fast as Holland's theorem says that it must, on average?
"""

import numpy as np
import pandas as pd
from scipy.stats import ttest_1samp

import islands
from experiments.pictures import save

LENGTH, CROSSING, MUTATION, GENERATIONS, SEEDS = 40, 0.7, 0.005, 15, range(60)
SCHEMATA = {"short": "1111" + "*" * 36, "long": ("1" + "*" * 12) * 3 + "1"}
CONFIG = {
    "problem": "environment",
    "problem.targets": ["1" * LENGTH],
    "problem.alphabet": "01",
    "genome": "haploid",
    "islands": 1,
    "population": 500,
    "algorithm.elitism": 0,
    "selection": "roulette",
    "crossover.rate": CROSSING,
    "mutation.rate": MUTATION,
    "migration.every": 1,
    "stop.generations": GENERATIONS,
    "runtime": "local",
    "tracking": "none",
}


def shares(schema, seed):
    """In each generation: the share, and its bound from the generation before."""
    table = islands.run(CONFIG | {"problem.schema": schema, "seed": seed}).adaptation
    table = table.pivot(index="generation", columns="name", values="value")
    # The roulette's fitness is the lead over the worst.
    own, mean = (table[f"{of}.mean"] - table["population.worst"] for of in ("schema", "population"))
    span, order = schema.rindex("1") - schema.index("1"), schema.count("1")
    survival = (1 - CROSSING * span / (LENGTH - 1)) * (1 - MUTATION) ** order
    bound = (table["schema.share"] * own / mean * survival).shift()
    return pd.DataFrame({"observed": table["schema.share"], "bound": bound})


def draw(new_figure):
    panels = new_figure("schema").subplots(1, 2, sharey=True)
    for axes, (name, schema) in zip(panels, SCHEMATA.items(), strict=True):
        runs = [shares(schema, seed) for seed in SEEDS]
        means = pd.concat(runs).groupby("generation").mean()
        surplus = [(run.observed - run.bound).mean() for run in runs]
        below = np.mean([(run.observed < run.bound)[1:] for run in runs])
        print(
            f"{name}: the share is {(means.observed / means.bound).mean():.2f} times the bound "
            f"(p = {ttest_1samp(surplus, 0).pvalue:.0e}); its mean is below it in "
            f"{(means.observed < means.bound).sum()} generations, and one run's in {below:.0%}."
        )
        axes.plot(means.observed, label="observed")
        axes.plot(means.bound, "--", label="the theorem's bound")
        axes.set(title=f"a {name} schema of four 1s", xlabel="generation", xticks=means.index[::5])
    panels[0].set_ylabel("share of the population")
    panels[0].legend()


if __name__ == "__main__":
    save(draw)
