import numpy as np
import pytest
from helpers import quick, spec_of, write

from islands.gallery.cellular.ring import history
from islands.problems.problem import Occasion


def gkl():
    """A 0 takes the majority of itself and the cells 1 and 3 to its left; a 1, to its right."""
    rows = [list(map(int, f"{n:07b}")) for n in range(128)]
    return "".join(str(int((c[4] + c[6] + 1 if c[3] else c[2] + c[0]) >= 2)) for c in rows)


@pytest.mark.parametrize("symmetric", [False, True])
def test_the_rule_of_gacs_kurdyumov_and_levin_scores_its_known_share(symmetric):
    config = {"problem": "density", "problem.starts": 10_000, "problem.easing": 0}
    problem = spec_of(config | {"problem.symmetric": symmetric}).problem
    rule = problem.space.encode(gkl())[None]
    first, second = (problem.on(Occasion(generation=n)).evaluate(rule)[0] for n in (0, 1))
    assert first == pytest.approx(0.816, abs=0.012) and first != second


@pytest.mark.parametrize("cells", [7, 55, 57, 149, 225])
def test_the_packed_ring_agrees_with_a_plain_one(cells):
    rng = np.random.default_rng(cells)
    rule, state = rng.integers(2, size=128, dtype=np.uint8), rng.integers(2, size=cells)
    for row in history(rule, state, 6):
        assert np.array_equal(row, state)
        state = rule[sum(np.roll(state, 3 - k).astype(int) << 6 - k for k in range(7))]


def test_a_small_pattern_is_grown_exactly():
    target = np.array([[1, 0, 1], [0, 1, 0], [1, 1, 1]])
    write("shape.txt", "# #\n #\n###\n")
    result = quick({"problem": "pattern", "problem.data": "shape.txt", "problem.states": 4})
    rule, cells = np.array(list(map(int, result.best))), np.pad([[1]], 3)
    rule[0] = 0
    for _ in range(5):
        around = (
            cells[1:-1, 1:-1],
            cells[:-2, 1:-1],
            cells[2:, 1:-1],
            cells[1:-1, :-2],
            cells[1:-1, 2:],
        )
        cells = np.pad(rule[np.ravel_multi_index(around, [4] * 5)], 1)
    assert result.best_value == 0 and np.array_equal(cells % 2, np.pad(target, 2))
