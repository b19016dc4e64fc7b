import numpy as np
import pandas as pd
import pytest
import sympy
from helpers import QUICK, quick, spec_of, write

import islands
from islands.core.streams import spawn
from islands.errors import BadInput
from islands.gallery.genetic_programming.formulas import DEFAULT_PRIMITIVES
from islands.gallery.genetic_programming.operators import offspring
from islands.problems.trees import TABLE

EVERY = [*DEFAULT_PRIMITIVES, "tanh", "abs", "min", "max", "less", "and", "not", "if"]


def with_sympy(text, table):
    function = sympy.lambdify([*map(sympy.Symbol, table)], sympy.sympify(text), dummify=True)
    with np.errstate(all="ignore"):
        return function(*table.to_numpy().T)


def test_variation_keeps_trees_typed_and_sympy_reads_what_the_interpreter_runs():
    space, rng = islands.Formulas(["x", "y"], EVERY, size=15), np.random.default_rng(0)
    genomes, stream = space.sample(150, spawn(0)), spawn(1)
    for _ in range(20):
        rows, moves = rng.integers(150, size=300), rng.integers(4, size=150)
        genomes = offspring(genomes, rows, moves, space.grammar, stream)
    table, compared = pd.DataFrame({"x": [0.3, 1.7], "y": [1.1, 0.6]}), 0
    for genome, formula in zip(genomes, space.rows(genomes), strict=True):
        assert np.array_equal(space.genome_of(space.nodes(genome)), genome)
        assert space.decode(space.encode(str(formula))) == str(formula)
        if np.isfinite(ours := formula(table.x, table.y)).all() and "/" not in str(formula):
            compared += "Piecewise" in str(formula)
            assert ours == pytest.approx(np.broadcast_to(with_sympy(str(formula), table), 2))
    assert compared > 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (3, "not text"),
        ("x" * 100_001, "longer than"),
        ("sin(" * 300 + "x" + ")" * 300, "nested"),
        ("x" + " + x" * 20_000, "recursion"),
        (r"Symbol('\x')", "escape"),
        ("x +", "needs a number"),
        ("x**3", r"no \^ of arity 2"),
        ("1e999", "no such constant"),
    ],
    ids=lambda text: str(text)[:20],
)
def test_text_that_is_not_a_tree(text, message):
    with pytest.raises(BadInput, match=message):
        islands.Formulas(["x"]).encode(text)


def test_no_column_name_is_lost_on_sympy():
    names = [
        name for name in [*dir(sympy), "lambda", "Solar.R", "a b", "'); x('"] if name[0] != "_"
    ]
    for name in names:
        space = islands.Formulas([name], ["add"])
        text = space.decode(np.eye(1, space.length)[0])
        assert sympy.sympify(text) == sympy.Symbol(name) and space.encode(text)[0] == 1


def test_the_best_formula_gives_the_logged_error():
    config = {"problem": "symbolic", "problem.data": TABLE, "problem.response": "volume"}
    result, table = quick(config | {"stop.generations": 15}), pd.read_csv(TABLE)
    error = np.mean((with_sympy(result.best, table) - table.Volume) ** 2)
    assert error == pytest.approx(result.best_value, rel=1e-7) and error < 6
    weights = result.adaptation.query("name.str.startswith('weight')")
    assert weights.groupby(["island", "epoch"]).value.sum().tolist() == pytest.approx([1] * 4)


def test_an_exact_law_is_found_with_its_constants():
    a, b = np.random.default_rng(0).uniform(1, 3, (2, 60))
    law = {"a": a, "z": 2.5 * np.sin(1.3 * a) / b + 7, "b": b, "remark": "run 1", "unused": None}
    pd.DataFrame(law).to_csv("law.csv", index=False)
    result = quick({"problem": "symbolic", "problem.data": "law.csv", "problem.response": "z"})
    far = with_sympy(result.best, pd.DataFrame({"a": [20.0], "b": [0.1]}))
    assert result.best_value == 0 and far == pytest.approx(25 * np.sin(26) + 7, rel=1e-5)
    assert result.adaptation.query("name == 'weight.hoist'").value.nunique() > 1


def test_the_users_own_typed_primitives():
    def is_odd(x: float) -> bool:
        return x % 2 == 1

    x = np.arange(12.0)
    wanted = np.where(x % 2, x * x, x)

    def error(formula):
        return abs(formula(x) - wanted).sum()

    space = islands.Formulas(["x"], ["mul", "if", is_odd], size=9)
    result = islands.minimize(error, space, target=0, config=QUICK)
    assert result.best_value == 0 and "is_odd(" in result.best
    with pytest.raises(BadInput, match="takes a truth"):
        islands.Formulas(["x"], ["if"])
    with pytest.raises(BadInput, match="not a tree"):
        space.encode("__import__('os').getcwd()")


def test_parsimony_holds_the_trees_small():
    def mean_size(parsimony):
        config = {"problem": "ant", "stop.target": None, "stop.generations": 20}
        table = quick(config | {"migration.every": 20, "algorithm.parsimony": parsimony}).adaptation
        return table.query("name == 'tree_size' and epoch == 1").value.mean()

    assert mean_size(0.9) < 0.7 * mean_size(0.5)


def test_turns_count_as_steps_and_the_grid_wraps():
    write("trail.txt", "S##.\r\n....\r\n#...\r\n\r\n")

    def eaten(program, steps):
        spec = spec_of({"problem": "ant", "problem.data": "trail.txt", "problem.steps": steps})
        assert spec.stop.target == 3
        return spec.problem.evaluate(spec.problem.space.encode(program)[None])[0]

    assert [eaten("move", steps) for steps in (1, 2, 9)] == [1, 2, 2]
    assert [eaten("do2(left, move)", steps) for steps in (1, 2)] == [0, 1]
    assert eaten("if_food(move, right)", 9) == 2 and eaten("if_food(left, move)", 9) == 0


def test_the_mobile_balances():
    problem = spec_of({"problem": "mobile", "problem.weights": [1, 3]}).problem
    trees = ["bar(arm3, w1, arm1, w2)", "bar(arm1, w1, arm1, w2)", "bar(arm1, w1, arm1, w1)"]
    assert problem.evaluate(np.array(list(map(problem.space.encode, trees)))).tolist() == [
        0,
        0.5,
        2,
    ]
    assert quick({"problem": "mobile"}).best_value == 0
