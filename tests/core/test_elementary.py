import numpy as np
import pytest

import islands


@pytest.mark.parametrize("name", ["sin", "cos", "exp", "log"])
def test_the_polynomials_agree_with_numpy(name):
    space = islands.Formulas(["x"])
    (formula,) = space.rows(space.encode(f"{name}(x)")[None])
    rng = np.random.default_rng(0)
    for scale in (1e-8, 1, 100, 1e5, 1e12):
        x = np.append(scale * rng.normal(size=2000), np.nan)
        with np.errstate(all="ignore"):
            wanted = getattr(np, name)(x)
        floor = 1e-300 if name == "exp" else 1e-15
        np.testing.assert_allclose(formula(x), wanted, rtol=2e-15, atol=floor)
