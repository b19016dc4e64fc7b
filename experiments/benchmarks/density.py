"""Five seeds of five minutes each, scored on fresh unbiased starts."""

import islands
from experiments.benchmarks.common import header, row
from islands.config.run_config import Composer
from islands.problems.problem import Occasion

SECONDS = 300
JUDGE = {"problem": "density", "problem.starts": 10_000, "problem.easing": 0}


def score(rule):
    problem = Composer().compose(JUDGE).spec.problem.on(Occasion(seed=10**6))
    return f"{problem.evaluate(problem.space.encode(rule)[None])[0]:.3f}"


def main():
    header("rule", "generations", "right, of 10,000 starts")
    cells = [list(map(int, f"{n:07b}")) for n in range(128)]
    gkl = [c[4] + c[6] >= 1 if c[3] else c[2] + c[0] == 2 for c in cells]
    row("Gacs, Kurdyumov and Levin's", "", score("".join(str(int(bit)) for bit in gkl)))
    for seed in range(5):
        result = islands.run({"problem": "density", "seed": seed, "stop.seconds": SECONDS})
        row(f"seed {seed}", f"{result.generations:,}", score(result.best))
