"""Grammars from images. A turtle of this file's own draws the figures and judges the answers."""

import cmath
import math
from statistics import median

import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial import KDTree

import islands
from experiments.benchmarks.common import header, row

SIZE, TOLERANCE, SECONDS = 600, 4, 30
FIGURES = {
    "the quadratic Koch curve": {
        "rules": ["F -> F+F-F-F+F"],
        "angle": 90,
        "depth": 3,
        "heading": 270,
    },
    "a bracketed plant": {"rules": ["F -> F[+F]F[-F]F"], "angle": 25.7, "depth": 3},
    "another": {"rules": ["F -> F[+F]F[-F][F]"], "angle": 20, "depth": 4},
}


def drawing(grammar):
    word, successor = "F", grammar["rules"][0].partition("-> ")[2]
    for _ in range(grammar["depth"]):
        word = longer if len(longer := word.replace("F", successor)) <= 4000 else word
    turn, stack, lines = cmath.rect(1, math.radians(grammar["angle"])), [], []
    place, heading = 0j, cmath.rect(1, math.radians(90 + grammar.get("heading", 0)))
    for symbol in word:
        if symbol == "F":
            lines.append((place, place := place + heading))
        elif symbol == "[":
            stack.append((place, heading))
        elif symbol == "]":
            place, heading = stack.pop()
        else:
            heading *= turn if symbol == "+" else 1 / turn
    points = np.stack([np.real(lines), -np.imag(lines)], axis=2)
    low, high = points.min(axis=(0, 1)), points.max(axis=(0, 1))
    image = Image.new("L", (SIZE, SIZE), 255)
    for line in (points - (low + high) / 2) * 0.95 * SIZE / (high - low).max() + SIZE / 2:
        ImageDraw.Draw(image).line(line.ravel().tolist(), 0, 2)
    return image


def overlap(first, second):
    """The lesser of the shares of each one's ink that lie near the other's."""
    a, b = (np.argwhere(np.array(image) == 0) for image in (first, second))
    return min((KDTree(x).query(y)[0] <= TOLERANCE).mean() for x, y in ((a, b), (b, a)))


def main():
    header("figure", "grammar", "recovered, of 10", "median seconds")
    for name, grammar in FIGURES.items():
        (target := drawing(grammar)).save("figure.png")
        config = {"problem": "lsystem", "problem.data": "figure.png", "stop.seconds": SECONDS}
        runs = [islands.run(config | {"seed": seed, "stop.target": 0.97}) for seed in range(10)]
        found = sum(overlap(target, drawing(run.best)) >= 0.95 for run in runs)
        rule = f"`{grammar['rules'][0]}`, {grammar['angle']}°, depth {grammar['depth']}"
        row(name, rule, found, f"{median(run.seconds_evolving for run in runs):.1f}")
