"""DE/rand/1/bin on 8 islands of 100 in a ring, beside pygmo's archipelago, all in C++."""

from statistics import geometric_mean, median

import pygmo

from experiments.benchmarks.common import as_arguments, command, header, row, timed

ISLANDS, POPULATION, REPEATS = 8, 100, 3
CASES = [  # problem, variables, generations between migrations, generations
    ("rastrigin", 30, 50, 20_000),
    ("rastrigin", 200, 50, 4_000),
    ("rosenbrock", 30, 50, 20_000),
    ("rosenbrock", 30, 10, 20_000),
]


def pygmo_archipelago(problem, algorithm, seed, islands=ISLANDS, population=POPULATION, **options):
    ring = pygmo.free_form()
    for _ in range(islands):
        ring.add_vertex()
    for island in range(islands):
        ring.add_edge(island, (island + 1) % islands)
    archipelago = pygmo.archipelago(
        n=islands, algo=algorithm, prob=problem, pop_size=population, seed=seed, **options
    )
    archipelago.set_topology(ring)
    return archipelago


def pygmo_de(every):
    # Variant 7 is rand/1/bin. Zero tolerances keep it from stopping early.
    return pygmo.de(gen=every, F=0.8, CR=0.9, variant=7, ftol=0, xtol=0)


def pygmo_rate(archipelago, epochs):
    """Evaluations per second, and the seconds."""

    def evaluations():
        return sum(island.get_population().problem.get_fevals() for island in archipelago)

    before = evaluations()
    _, seconds = timed(lambda: (archipelago.evolve(epochs), archipelago.wait_check()))
    return (evaluations() - before) / seconds, seconds


def main():
    header(
        "problem",
        "migration every",
        "evaluations",
        "pygmo, M/s",
        "islands, M/s",
        "ratio",
        "pygmo, s",
        "islands evolving, s",
        "islands command, s",
    )
    ratios = []
    for problem, variables, every, generations in CASES:
        config = {
            "problem": problem,
            "problem.dimension": variables,
            "algorithm": "de",
            "islands": ISLANDS,
            "population": POPULATION,
            "migration.every": every,
            "stop.generations": generations,
        }
        samples = []
        for seed in range(REPEATS):
            peer = pygmo_archipelago(getattr(pygmo, problem)(variables), pygmo_de(every), seed)
            theirs = pygmo_rate(peer, generations // every)
            result, total = timed(command, "run", *as_arguments(config), f"seed={seed}")
            evolving = result["seconds_evolving"]
            samples.append((*theirs, result["evaluations"] / evolving, evolving, total))
        their_rate, their_seconds, rate, evolving, total = map(median, zip(*samples, strict=True))
        ratios.append(rate / their_rate)
        row(
            f"{problem}, {variables}",
            every,
            f"{result['evaluations'] / 1e6:.1f} M",
            *(f"{figure / 1e6:.2f}" for figure in (their_rate, rate)),
            *(f"{figure:.1f}" for figure in (ratios[-1], their_seconds, evolving, total)),
        )
    print(f"\nGeometric mean of the ratios: {geometric_mean(ratios):.1f}")
