"""8 islands of 100 in a ring, beside pygmo's archipelago, all in C++."""

from statistics import geometric_mean, median

import pygmo

from experiments.benchmarks.common import as_arguments, command, header, row, say, timed

ISLANDS, POPULATION, REPEATS = 8, 100, 3
GENETIC = {"algorithm": "generational", "selection.size": 2, "mutation": "polynomial"}
GENETIC |= {"mutation.rate": 0.02, "crossover": "n_point", "crossover.points": 1}
DE_CASES = [  # problem, variables, generations between migrations, generations
    ("rosenbrock", 30, 50, 20_000),
    ("rosenbrock", 30, 10, 20_000),
    ("rastrigin", 30, 50, 20_000),
    ("rastrigin", 200, 50, 4_000),
]
OTHER_CASES = [("rosenbrock", 30, 50, 8_000), ("rastrigin", 77, 20, 4_000)]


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


def pygmo_sga(every):
    return pygmo.sga(gen=every, m=0.02, param_m=20, param_s=2, crossover="single")


def compare(name, settings, peer, problem, variables, every, generations):
    """Report a row, and return its ratio."""
    config = settings | {"problem": problem, "problem.dimension": variables, "islands": ISLANDS}
    config |= {"population": POPULATION, "migration.every": every, "stop.generations": generations}
    samples = []
    for seed in range(REPEATS):
        archipelago = pygmo_archipelago(getattr(pygmo, problem)(variables), peer(every), seed)
        theirs = pygmo_rate(archipelago, generations // every)
        result, total = timed(command, "run", *as_arguments(config), f"seed={seed}")
        evolving = result["seconds_evolving"]
        samples.append((*theirs, result["evaluations"] / evolving, evolving, total))
    their_rate, their_seconds, rate, evolving, total = map(median, zip(*samples, strict=True))
    row(
        name,
        f"{problem}, {variables}",
        every,
        *(f"{figure / 1e6:.2f}" for figure in (their_rate, rate)),
        *(f"{figure:.1f}" for figure in (rate / their_rate, their_seconds, evolving, total)),
    )
    return rate / their_rate


def main():
    rates, times = (
        ["pygmo, M/s", "islands, M/s", "ratio"],
        ["pygmo, s", "evolving, s", "command, s"],
    )
    header("algorithm", "problem", "migration every", *rates, *times)
    ratios = [compare("DE", {"algorithm": "de"}, pygmo_de, *case) for case in DE_CASES]
    for case in OTHER_CASES:
        compare("genetic", GENETIC, pygmo_sga, *case)
    for case in OTHER_CASES:
        compare("swarm", {"algorithm": "pso"}, lambda every: pygmo.pso(every, memory=True), *case)
    say(f"\nThe geometric mean of DE's ratios is {geometric_mean(ratios):.1f}.")
