from pathlib import Path

import numpy as np
import openpyxl
import pytest
from helpers import quick, spec_of, write
from scipy import optimize, special

from islands.errors import BadInput
from islands.problems.trees import TABLE

CLEAN = TABLE.read_text()
LINE = "Girth ~ a + b*Height"
GIRTH, HEIGHT, VOLUME = np.loadtxt(TABLE, delimiter=",", skiprows=1).T
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def config(data, model=LINE, **more):
    fixed = {"problem": "fit", "problem.data": data, "problem.model": model}
    return fixed | {f"problem.{key}": value for key, value in more.items()}


def read(content, model=LINE, **more):
    Path("table.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return spec_of(config("table.csv", model, **more)).problem


def test_a_line_agrees_with_least_squares():
    result = quick(config(TABLE))
    assert result.best == pytest.approx({"a": -6.1883945124, "b": 0.2557471264}, rel=1e-6)
    assert result.best_value == pytest.approx(215.772189469781, rel=1e-12)


def test_an_expression_on_the_left():
    design = np.column_stack([np.ones(31), np.log(GIRTH), np.log(HEIGHT)])
    expected = np.linalg.lstsq(design, np.log(VOLUME))[0]
    result = quick(config(TABLE, "log(Volume) ~ c + p*log(Girth) + q*log(Height)"))
    assert list(result.best.values()) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("size", "time"), [(1e-30, 1e12), (1e25, 1e-15), (-3, 1)])
def test_no_scale_is_out_of_reach(size, time):
    t = np.linspace(0.1, 5, 20) * time
    np.savetxt("t.tsv", np.c_[t, size * (1 - np.exp(-t / time))], header="t y", comments="")
    result = quick(config("t.tsv", "y ~ b1*(1-exp(-b2*t))"))
    assert result.best == pytest.approx({"b1": size, "b2": 1 / time}, rel=1e-8, abs=0)


def test_bounds_hold():
    result = quick(config(TABLE, bounds={"a": [0, None]}))
    assert result.best == pytest.approx({"a": 0, "b": GIRTH @ HEIGHT / (HEIGHT @ HEIGHT)})


@pytest.mark.parametrize(
    ("loss", "f"), [("absolute", abs), ("huber", lambda r: special.huber(1, r))]
)
def test_robust_losses(loss, f):
    def total(line):
        return f(GIRTH - line[0] - line[1] * HEIGHT).sum()

    expected = optimize.differential_evolution(total, [(-30, 30), (-1, 1)], tol=1e-12, rng=0).fun
    assert quick(config(TABLE, loss=loss)).best_value == pytest.approx(expected, rel=1e-7)


SAVED_AS = {
    "semicolons": EUROPEAN,
    "tabs": EUROPEAN.replace(";", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "quoted commas": "".join(f'"{row}"\n'.replace(";", '","') for row in EUROPEAN.splitlines()),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": f"Bäume, März\r\n\r\n{EUROPEAN}".replace("Volume", "m³").encode("cp1252"),
    "title with the names": f"Girth and Height\n{CLEAN}",
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "old line ends": CLEAN.replace("\n", "\r"),
    "letter case": CLEAN.upper(),
    "missing values": f"{CLEAN}NA,70,1\n9,,1\n".replace("10.3\n", "NA\n"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_as_people_save_it(form):
    problem = read(SAVED_AS[form])
    assert np.array_equal(problem.response, GIRTH) and np.array_equal(problem.columns, [HEIGHT])
    assert f"31 used, {2 * (form == 'missing values')} left out" in problem.notices[2]


def test_a_workbook():
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("data")
    for row in [["Trees"], [], ["GIRTH", "Height"], *zip(GIRTH, HEIGHT, strict=True)]:
        sheet.append(row)
    book.save("Bäume 1.xlsx")
    assert np.array_equal(spec_of(config("Bäume 1.xlsx")).problem.response, GIRTH)
    with pytest.raises(BadInput, match="cannot be read"):
        spec_of(config(write("broken.xlsx", CLEAN)))


@pytest.mark.parametrize(
    ("cells", "more", "values"),
    [
        ("1.234,5 2", {}, [1234.5, 2]),
        ("1,234.5 2", {}, [1234.5, 2]),
        ("1,234 2", {}, [1.234, 2]),
        ("1.234 2", {"decimal": "comma"}, [1234, 2]),
        ("\u22121,5E+2 +,5", {}, [-150, 0.5]),
    ],
)
def test_numerals(cells, more, values):
    table = "y;x\n" + "".join(f"{cell};1\n" for cell in cells.split())
    assert read(table, "y ~ a*x", **more).response.tolist() == values


@pytest.mark.parametrize(
    ("content", "model", "message"),
    [
        (CLEAN, "Girth ~ a + b*heigth", "Did you mean `Height`"),
        (CLEAN, "Grith ~ a + b*Height", "Grith, which is not a column"),
        (CLEAN, "Girth ~ a + b*x", "None of a, b, x is a column"),
        (CLEAN, "Girth ~ Height", "0 parameters"),
        (CLEAN, "log(Girth - 9) ~ a", "not a finite number in line 2"),
        (CLEAN.replace("8.6", "tall"), LINE, "line 3, column Girth holds 'tall'"),
        (CLEAN.replace(".", ","), LINE, "line 2 has more cells"),
        (CLEAN.replace("Volume", "Height"), LINE, "2 columns"),
        ("n;y;x\na;1;2\nTotal;1;2", "y ~ a*x", "line 3 is a summary"),
        ("y;x\n1.234;1\n", "y ~ a*x", "problem.decimal"),
        ("y;x\n1.5;1\n2,5;1", "y ~ a*x", "decimal marks differ"),
        ("Girth,Height\n", LINE, "0 complete rows"),
        ("", LINE, "is empty"),
    ],
    ids=lambda text: text[-25:],
)
def test_refusals(content, model, message):
    with pytest.raises(BadInput, match=message):
        read(content, model)
