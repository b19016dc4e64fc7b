import numpy as np
import pytest
from helpers import quick, spec_of
from PIL import Image, ImageDraw

from islands.gallery.lsystems import light
from islands.gallery.lsystems.space import Grammars, codes_of
from islands.gallery.lsystems.turtle import AT, System, expand, grow, lines_of
from islands.problems.problem import Occasion


def system(axiom, *rules, depth=1, angle=90, contexts=0, cap=1000):
    letters = "".join(rule[0] for rule in rules[contexts:])
    space = Grammars(axiom, letters, "FLBAC+-&^\\/[]", contexts, 20, 12, 1)
    genome = space.encode({"rules": rules, "angle": angle, "depth": depth})
    return genome, System(codes_of(axiom), space.shape, cap)


def word(*arguments, **options):
    return "".join(map(chr, expand(*system(*arguments, **options))))


def test_rewriting_is_parallel_and_stops_at_the_cap():
    assert word("A", "A -> AC", "C -> A", depth=4) == "ACAACACA"
    assert word("A", "A -> AA", depth=12, cap=100) == "A" * 64


def test_a_context_looks_past_turns_and_side_branches():
    up, down = ("C < A -> C", "A -> A"), ("A > C -> C", "A -> A")
    assert word("C[+A]A[-A]A", *up, contexts=1) == "C[+C]C[-A]A"
    assert word("A[+C]A[-A]C", *down, contexts=1) == "A[+C]C[-A]C"


def test_the_turtle_turns_pitches_rolls_and_returns():
    ends = grow(*system("F[+F][&F][\\+F]F", "A -> A"))[:, AT : AT + 3]
    wanted = [(0, 0, 1), (-1, 0, 1), (0, -1, 1), (0, 1, 1), (0, 0, 2)]
    assert ends == pytest.approx(np.array(wanted))


@pytest.mark.slow
def test_the_koch_curve_is_recovered_from_an_image():
    lines = lines_of(grow(*system("F", "F -> F+F-F-F+F", depth=2)))
    image = Image.new("RGB", (500, 500), "white")
    for x, y, u, v in (40 * lines).tolist():
        ImageDraw.Draw(image).line([(60 + y, 400 + x), (60 + v, 400 + u)], "navy", 2)
    image.save("koch.jpg")
    result = quick({"problem": "lsystem", "problem.data": "koch.jpg", "stop.target": 0.93})
    assert result.best_value > 0.93 and result.best["angle"] == pytest.approx(90, abs=1)


def test_a_leaf_shades_another_and_a_tall_neighbour_shades_a_short_one():
    def gathered(*bodies):
        rules = [system("A", f"A -> {body}") for body in bodies]
        genomes, spots = np.array([genome for genome, _ in rules]), np.full((len(bodies), 2), 0.3)
        return light.measures(genomes, rules[0][1], spots, 50, True)[:, light.LIGHT]

    assert gathered("F&L") == gathered("F&LL") > gathered("FL") > gathered("&&F&L") == 0
    short, tall = gathered("F&L", "FFF&L")
    assert short < tall == gathered("FFF&L")


def test_the_weights_and_the_neighbours_change_a_plants_value():
    def value(config, company=None):
        problem = spec_of(config).problem
        plant = {"rules": ["A -> [&FL]//[&FFB]//FA", "C -> C"], "angle": 70, "depth": 6}
        genomes = np.tile(problem.space.encode(plant), (company or 1, 1))
        return problem.on(Occasion(company=genomes)).evaluate(genomes).mean()

    alone = value({"problem": "plant"})
    assert value({"problem": "plant", "problem.material": 2}) < alone
    assert value({"problem": "plant", "problem.blossoms": 3}) > alone
    crowded, roomy = (value({"problem": "ecosystem", "problem.spacing": n}, 16) for n in (1, 50))
    assert crowded < roomy - 1
