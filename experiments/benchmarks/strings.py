"""The generational algorithm on the sentence and on bits, beside the same algorithm in DEAP."""

import random

from deap import algorithms, base, creator, tools

from experiments.benchmarks.common import as_arguments, command, header, row, timed

TEXT, ALPHABET = "EVOLUTION OF STRUCTURE, STEP BY STEP", "ABCDEFGHIJKLMNOPQRSTUVWXYZ ,."
TARGET = [ALPHABET.index(character) for character in TEXT]
ISLANDS, EVERY = 4, 10

creator.create("Cost", base.Fitness, weights=(-1.0,))
creator.create("Genome", list, fitness=creator.Cost)


def step(genome):
    for place, gene in enumerate(genome):
        if random.random() < 0.05:
            genome[place] = min(max(gene + random.randint(-2, 2), 0), len(ALPHABET) - 1)
    return (genome,)


def sentence():
    box = base.Toolbox()
    box.draw = lambda: [random.randrange(len(ALPHABET)) for _ in TARGET]
    box.evaluate = lambda genome: sum((a - b) ** 2 for a, b in zip(genome, TARGET, strict=True))
    box.select = lambda parents, count: tools.selBest(parents, 1) * count
    box.mutate, box.crossing = step, 0
    return box


def bits(length):
    box = base.Toolbox()
    box.draw = lambda: [random.getrandbits(1) for _ in range(length)]
    box.evaluate, box.crossing = lambda genome: -sum(genome), 0.9
    box.register("select", tools.selTournament, tournsize=3)
    box.register("mate", tools.cxUniform, indpb=0.5)
    box.register("mutate", tools.mutFlipBit, indpb=1 / length)
    return box


def deap_rate(box, population, epochs):
    def scored(genomes):
        for genome in genomes:
            genome.fitness.values = (box.evaluate(genome),)
        return genomes

    def evolve():
        for _ in range(epochs):
            for island in islands * EVERY:
                parents = box.select(island, population - 1)
                offspring = scored(algorithms.varAnd(parents, box, box.crossing, 1))
                island[:] = tools.selBest(island, 1) + offspring
            tools.migRing(islands, 1, tools.selBest, tools.selWorst)

    islands = [
        scored([creator.Genome(box.draw()) for _ in range(population)]) for _ in range(ISLANDS)
    ]
    return epochs * EVERY * ISLANDS * (population - 1) / timed(evolve)[1]


def main():
    header(
        "problem",
        "population",
        "DEAP, per second",
        "islands, per second",
        "ratio",
        "ratio with DEAP's deep copy replaced",
    )
    for name, box, population, config, generations in (
        ("the sentence", sentence(), 25, {"problem": "sentence"}, 40_000),
        ("100 bits", bits(100), 50, {"problem": "onemax"}, 20_000),
        ("3,000 bits", bits(3000), 50, {"problem": "onemax", "problem.dimension": 3000}, 4_000),
    ):
        theirs = deap_rate(box, population, generations // 800)
        box.clone = creator.Genome
        hurried = deap_rate(box, population, generations // 800)
        config |= {"stop.target": "null", "stop.generations": generations}
        result = command("run", *as_arguments(config))
        ours = result["evaluations"] / result["seconds_evolving"]
        row(
            name,
            population,
            f"{theirs:,.0f}",
            f"{ours:,.0f}",
            f"{ours / theirs:.0f}",
            f"{ours / hurried:.0f}",
        )
