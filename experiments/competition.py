"""Usage: python -m experiments.competition

How do plants that evolve in each other's shade differ from plants that evolve alone?
"""

import pandas as pd
from scipy.stats import mannwhitneyu

import islands
from experiments.pictures import save
from islands.config.run_config import Composer
from islands.gallery.lsystems.drawing import draw_plants

SEEDS, DRAWN = range(12), 4
WAYS = {"plant": "alone", "ecosystem": "in competition"}


def evolved(problem, seed):
    """The best grammar, and the median traits of the last populations, each plant grown alone."""
    result = islands.run({"problem": problem, "seed": seed, "tracking": "none"})
    last = result.adaptation[result.adaptation.epoch == result.adaptation.epoch.max()]
    return result.best, last.groupby("name").value.median()


def draw(new_figure):
    problem, figure, traits = (
        Composer().compose({"problem": "plant"}).spec.problem,
        new_figure("competition"),
        [],
    )
    figure.set_size_inches(10, 5)
    for axes, (name, way) in zip(figure.subplots(2), WAYS.items(), strict=True):
        grammars, own = zip(*(evolved(name, seed) for seed in SEEDS), strict=True)
        plants = [problem.parts(problem.space.encode(grammar)) for grammar in grammars[:DRAWN]]
        draw_plants(axes, plants, [f"seed {seed}" for seed in SEEDS[:DRAWN]])
        axes.set_title(f"evolved {way}")
        traits.append(pd.DataFrame(own))
    table = pd.DataFrame(
        {way: own.median() for way, own in zip(WAYS.values(), traits, strict=True)}
    )
    print(table.round(1).assign(p=mannwhitneyu(*traits).pvalue).to_string())


if __name__ == "__main__":
    save(draw)
