"""Symbolic regression on La Cava's ode-strogatz sets. $STROGATZ is the folder of its d_*.txt."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import sympy
from deap import gp

import islands
from experiments.benchmarks.common import QUICK, header, row, say, timed
from islands.config.run_config import Composer
from islands.core.streams import spawn

DATA = "STROGATZ"
SECONDS, TREES = 30, 2000
ARITHMETIC = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}
FUNCTIONS = {name: getattr(np, name) for name in ("square", "sqrt", "exp", "log", "sin", "cos")}


def held_out(path):
    table = pd.read_csv(path).sample(frac=1, random_state=0)
    table[:300].to_csv("train.csv", index=False)
    config = {"problem": "symbolic", "problem.data": "train.csv", "problem.response": "label"}
    result, test = islands.run(config | {"stop.seconds": SECONDS}), table[300:]
    predicted = sympy.lambdify("x, y", sympy.sympify(result.best))(test.x, test.y)
    unexplained = np.mean((predicted - test.label) ** 2) / test.label.var(ddof=0)
    formula = f"`{result.best}`" if len(result.best) < 70 else f"{len(result.best)} characters"
    row(path.stem[2:], f"{unexplained:.0e}", f"{result.seconds_evolving:.1f}", formula)
    return unexplained < 0.001


def beside_deap(path, sizes):
    config = {"problem": "symbolic", "problem.data": path, "problem.response": "label"}
    problem = Composer().compose(config | QUICK).spec.problem
    space, primitives = problem.space, gp.PrimitiveSet("formula", 2)
    primitives.renameArguments(ARG0="x", ARG1="y")
    for name, function in (ARITHMETIC | FUNCTIONS).items():
        primitives.addPrimitive(function, 2 if name in ARITHMETIC else 1, name)
    genomes = space.sample(20 * TREES, spawn(0))
    genomes = genomes[[len(space.nodes(genome)) in sizes for genome in genomes]][:TREES]
    trees = [
        gp.PrimitiveTree(
            primitives.mapping.get(primitive.name) or gp.Terminal(constant, False, object)
            for primitive, constant in space.nodes(genome)
        )
        for genome in genomes
    ]
    columns, response = space.data

    def with_deap():
        with np.errstate(all="ignore"):
            return [np.mean((gp.compile(t, primitives)(*columns) - response) ** 2) for t in trees]

    theirs = min(timed(with_deap)[1] for _ in range(3))
    ours = min(timed(problem.evaluate, genomes)[1] for _ in range(3))
    times = (f"{1e6 * seconds / len(trees):.1f}" for seconds in (theirs, ours))
    row(f"{sizes.start} to {sizes.stop - 1}", *times, f"{theirs / ours:.0f}")


def main():
    paths = sorted(Path(os.environ[DATA]).glob("d_*.txt"))
    header("set", "1 - R², held out", "seconds", "`best`")
    say(f"\n{sum(list(map(held_out, paths)))} of {len(paths)} have an R² above 0.999.")
    header("nodes in a tree", "DEAP, µs per tree", "islands", "ratio")
    for sizes in (range(3, 11), range(11, 26), range(26, 41)):
        beside_deap(paths[0], sizes)
