"""Tables as instruments, numpy and data portals write them."""

import os
import subprocess

import numpy as np
import pandas as pd
import pytest
from helpers import COMMAND, REPOSITORY, quick, spec_of, write

from islands.errors import BadInput

FAULTS = REPOSITORY / "tests/data/faults"
ROWS = "1 3 0.1\n2 5 0.1\n3 7 0.1\n4 9 0.1\n"
COMMAS = ROWS.replace(" ", ",")
REPORT = f"""Dataset Name:  Made up

Data:          1 Response  (y = volts)
               1 Predictor (t = time)
               4 Observations

Model:         y = a + b * t  +  e

        Start 1     Start 2      Parameter
  a =    2           2.5          1.0E+00
  b =    1           0.5          2.0E+00

Data:   t              y            err
{ROWS}"""


def fit(path):
    return {"problem": "fit", "problem.data": path, "problem.model": "y ~ a+b*t"}


def tour(path):
    return {"problem": "tsp", "problem.data": path}


@pytest.mark.parametrize(
    ("name", "skipped"), [("savetxt_header.txt", 0), ("units_row.csv", 1), ("dashed_rule.txt", 1)]
)
def test_a_line_is_fitted_and_skipped_lines_are_named(name, skipped, capfd):
    assert quick(fit(FAULTS / name)).best == pytest.approx({"a": 1, "b": 2})
    assert capfd.readouterr().err.count("line 2 is skipped") == skipped


@pytest.mark.parametrize(
    "text",
    [
        REPORT,
        REPORT.replace("Data:   t", "Data:\n t"),
        f"#t y err\n{ROWS}",
        f"# t,y,err\n{COMMAS}",
        f"% made today\n% t y err\n{ROWS}",
        f"# t y err\n# s V V\n{ROWS}# the end of it\n",
        "# t y err\n" + ROWS.replace(" ", "\t"),
        f"t,y,err\n[s],1/s,-\n{COMMAS}",
        f"t y err\n(s) (V)\n=== === ===\n{ROWS}-----------\n",
        "| t | y |\n|---|:--:|\n| 1 | 3 |\n| 2 | 5 |\n| 3 | 7 |\n| 4 | 9 |\n",
        "# t y\n1 1 3\n2 2 5\n3 3 7\n4 4 9\n",
        "#,t,y\n9,1,3\n8,2,5\n7,3,7\n6,4,9\n",
        "t,y,note\n1,3\n2,5,odd\n3,7\n4,9\n",
    ],
)
def test_the_header_is_lined_up_with_its_rows(text):
    problem = spec_of(fit(write("table.txt", text))).problem
    assert problem.response.tolist() == [3, 5, 7, 9] and problem.columns.tolist() == [[1, 2, 3, 4]]


@pytest.mark.parametrize(
    "text",
    [
        f"t (s) y err\n{ROWS}",
        f"id,t,y,err\n{COMMAS}",
        f"t y err\n{ROWS}5 0.1\n",
        f"# t y err\n{COMMAS}",
    ],
)
def test_a_header_that_does_not_line_up_is_refused(text):
    with pytest.raises(BadInput, match=r"line \d has \d cells, but the header in line 1 has"):
        spec_of(fit(write("table.txt", text)))


def test_cities_of_one_name_are_told_apart():
    best = quick(tour(FAULTS / "same_name.csv"), population=6).best
    assert sorted(best) == ["Denver", "Miami", "Portland (ME)", "Portland (OR)"]
    same = spec_of(tour(write("a.csv", "name,x,y\nA,0,0\nA,0,1\nB,1,0\n"))).problem
    assert same.space.labels == ["A (1)", "A (2)", "B"]


def test_three_distances_are_not_taken_for_coordinates():
    assert quick(tour(FAULTS / "matrix.csv"), population=6).best_value == 10


DISTANCES = np.array([[0, 1, 20, 300], [1, 0, 4.5, 50], [20, 4.5, 0, 6], [300, 50, 6, 0]])
NAMES, NUMBERS = ["Ça va", "B", "C", "D"], [1, 2, 3, 4]
FRAME = pd.DataFrame(DISTANCES, NAMES, NAMES)
LOWER = np.tri(4, dtype=bool)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        (FRAME.to_csv(), NAMES),
        (FRAME.to_csv(index_label="from"), NAMES),
        (FRAME.to_csv(index_label=False), NAMES),
        (FRAME.to_csv(index=False), NAMES),
        (FRAME.to_csv(header=False), NAMES),
        (FRAME.to_csv(header=False, index=False, sep=" ", float_format="%.18e"), NUMBERS),
        (pd.DataFrame(DISTANCES).to_csv(), [0, 1, 2, 3]),
        (pd.DataFrame(DISTANCES).to_csv(index=False), [0, 1, 2, 3]),
        ("Distances in km\n\n" + FRAME.to_csv(sep=";", decimal=","), NAMES),
        (FRAME.to_csv().replace(",", ", "), NAMES),
        (FRAME.iloc[::-1].to_csv(), NAMES),
        ("# source: a map\n# made: 2020\n" + FRAME.to_csv(), NAMES),
        (FRAME.where(LOWER).to_csv(), NAMES),
        (FRAME.where(LOWER.T).to_csv(), NAMES),
        (FRAME.where(~LOWER.T).to_csv(), NAMES),
        (FRAME.where(LOWER, 0).to_csv(), NAMES),
        (FRAME.where(FRAME > 0).to_csv(na_rep="-"), NAMES),
    ],
)
def test_a_square_table_of_distances(text, labels):
    space = spec_of(tour(write("distances.csv", text))).problem.space
    assert space.labels == labels and np.array_equal(space.metric.table, DISTANCES)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("B,1.0", "B,2.0", "Ça va to B differs from the way back"),
        ("4.5", "", "no distance"),
        ("B,1.0", "B,far", "line 3, distance 1 holds 'far'"),
    ],
)
def test_a_faulty_table_of_distances_gets_its_cause(old, new, message):
    with pytest.raises(BadInput, match=message):
        spec_of(tour(write("distances.csv", FRAME.to_csv().replace(old, new))))


@pytest.mark.slow
def test_an_accented_name_is_printed_where_the_locale_has_only_ascii(blank_store):
    write("cities.csv", "city,x,y\nZürich,0,0\nB,0,1\nC,1,1\nD,1,0\n")
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    run = ["run", "problem=tsp", "problem.data=cities.csv", "population=6", "runtime=local"]
    for arguments in (run, ["show"], ["list"]):
        done = subprocess.run([*COMMAND, *arguments], env=env, capture_output=True, text=True)
        assert done.returncode == 0 and "Z\\xfcrich" in done.stdout, done.stderr
