import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from islands.core.interpreter import Op
from islands.errors import BadInput
from islands.problems.fitting.formula import parse
from islands.problems.fitting.regression import Regression

X = np.linspace(0.1, 0.9, 300)


def regression(model):
    return Regression(*parse(f"y ~ {model}"), {"x": X, "y": np.sin(5 * X)}, {})


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("a - x - 1", 0.7 - X - 1),
        ("a / x / 2", 0.7 / X / 2),
        ("-x^2 + a", -(X**2) + 0.7),
        ("2**x**a", 2**X**0.7),
        ("a * x^-1.5e0", 0.7 * X**-1.5),
        ("pi * (a + `x`) * --.5", np.pi * (0.7 + X) * 0.5),
    ],
)
def test_precedence(model, expected):
    problem = regression(model)
    assert problem.predict(np.array([0.7]), problem.columns) == pytest.approx(expected)


@pytest.mark.parametrize("name", [op.name.lower() for op in Op if Op.POW <= op <= Op.TANH])
def test_each_function_has_numpys_values_and_true_slopes(name):
    a, b, is_binary = 0.7, 0.4, Op[name.upper()] <= Op.MAX
    problem = regression(f"{name}(a * x, b)" if is_binary else f"{name}(a * x) / b - a")
    function = getattr(np, {"min": "minimum", "max": "maximum"}.get(name, name))
    expected = function(a * X, b) if is_binary else function(a * X) / b - a
    genome = np.array([a, b])
    assert problem.predict(genome, problem.columns) == pytest.approx(expected)
    steps = 1e-7 * np.eye(2)
    gradient = (problem.evaluate(genome + steps) - problem.evaluate(genome - steps)) / 2e-7
    assert -2 * problem.space.slopes(genome[None])[0, :, -1] == pytest.approx(gradient, rel=1e-5)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ __import__('os').system('touch x')", "calls __import__"),
        ("y ~ __import__", "not Python"),
        ("y ~ " + "(" * 10_000 + "x" + ")" * 10_000, "longer than"),
        ("y ~ " + "(" * 4000 + "x" + ")" * 4000, "nested"),
        ("y ~ " + "-" * 4000 + "x", "nested"),
        ("y ~ x" + "^x" * 4000, "nested"),
        ("a + b*x", "needs '~'"),
        ("y ~ 2x", "needs an operator"),
        ("y ~ exp(x", r"needs '\)'"),
        ("y ~ exp(x, a)", "gives exp 2 arguments"),
        ("y ~ min(x)", "takes 2"),
        ("y ~ a * (x, x)", "cannot use ','"),
        ("y ~ a * ()", "cannot use ','"),
        ("y ~ a < x", "cannot use '<'"),
        ("y ~ expp(x)", "Did you mean exp"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(formula, message):
    with pytest.raises(BadInput, match=message):
        parse(formula)


PIECES = [
    "x",
    "a",
    "2",
    "1e999",
    "(",
    ")",
    "+",
    "-",
    "*",
    "/",
    "^",
    ",",
    "exp(",
    "min(",
    "`",
    "~",
    "é",
]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=8).map("".join))
def test_any_text_is_evaluated_or_refused(text):
    with contextlib.suppress(BadInput):
        problem = regression(f"a + {text}")
        genome = np.ones((1, problem.space.length))
        assert problem.evaluate(genome).shape == (1,) and len(problem.space.slopes(genome)) == 1
