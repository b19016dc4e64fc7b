import itertools
from pathlib import Path

import numpy as np
import pytest
from helpers import REPOSITORY, quick, write
from hypothesis import given, settings
from hypothesis import strategies as st

from islands.errors import BadInput
from islands.problems.tsp.salesman import Salesman

SCATTER = (REPOSITORY / "tests/data/scatter.tsp").read_text()
MATRIX = np.array(
    [[0, 1, 20, 300], [1, 0, 4000, 50_000], [20, 4000, 0, 600_000], [300, 50_000, 600_000, 0]]
)
BOX = [(0, 0), (3.5, 0), (3.5, 2), (0, 2)]


def length(text, tour, name="cities.tsp"):
    problem = Salesman(write(name, text))
    return problem.evaluate(problem.space.encode(tour)[None])[0]


def located(kind, *points):
    nodes = "".join(f"{n:03} {' '.join(map(str, point))}\n" for n, point in enumerate(points, 1))
    head = f"TYPE : TSP (own)\nDIMENSION: {len(points)}\nEDGE_WEIGHT_TYPE : {kind}"
    return f"{head}\nNODE_COORD_SECTION\n{nodes}"


@pytest.mark.parametrize(
    ("kind", "wanted"),
    [("EUC_2D", 34), ("CEIL_2D", 35), ("ATT", 13), ("MAN_2D", 40), ("MAX_2D", 30)],
)
def test_each_kind_of_distance(kind, wanted):
    assert length(located(kind, (0, 0), ("1.0e+01", 0), (0, 10)), [1, 2, 3]) == wanted


def test_geographic_coordinates_are_degrees_and_minutes():
    # Half a degree of the equator is 55.66 km, and the format adds 1 and rounds down.
    assert length(located("GEO", (0, 0), (0, 0.30), (0, -0.30)), [1, 2, 3]) == 56 + 112 + 56


@pytest.mark.parametrize("half", ["UPPER", "LOWER"])
@pytest.mark.parametrize("diagonal", ["", "_DIAG"])
@pytest.mark.parametrize("way", ["ROW", "COL"])
def test_each_layout_of_a_matrix(half, diagonal, way):
    cells = [(a, b) if way == "ROW" else (b, a) for a in range(4) for b in range(4)]
    cells = [(a, b) for a, b in cells if (diagonal if a == b else (a < b) == (half == "UPPER"))]
    text = f"DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {half}{diagonal}_{way}\n"
    text += f"EDGE_WEIGHT_SECTION\n{' '.join(str(MATRIX[cell]) for cell in cells)}\nEOF"
    assert [length(text, tour) for tour in ([1, 2, 3, 4], [1, 3, 2, 4])] == [604_301, 54_320]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("x,y\n" + "".join(f"{x},{y}\n" for x, y in BOX), [1, 2, 3, 4]),
        ("".join(f"{x},{y}\r\n" for x, y in BOX), [1, 2, 3, 4]),
        ("".join(f"{n} {x} {y}\n" for n, (x, y) in enumerate(BOX)), [0, 1, 2, 3]),
        ("0,0;0,0\n3,5;0\n3,5;2\n0;2\n", [1, 2, 3, 4]),
        ("Stops\n\nCity;Y;X\nA;0;0\nB;0;3,5\n\nÇa va;2;3,5\nD;2;0\n", ["A", "B", "Ça va", "D"]),
    ],
)
def test_tables_of_coordinates(text, labels):
    assert length(text, labels, "cities.csv") == 11


def test_latitudes_and_longitudes_give_kilometres():
    assert length("lon,lat\n0,0\n90,0\n0,90\n", [1, 2, 3], "a.csv") == pytest.approx(
        30_022.7, abs=1
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SCATTER[:400], "cut short"),
        (SCATTER[:-6], "cut short"),
        (SCATTER.replace("TYPE: TSP", "TYPE: ATSP"), "ATSP"),
        (SCATTER.replace("EUC_2D", "XRAY1"), "XRAY1"),
        (SCATTER.replace("EOF", "FIXED_EDGES_SECTION\n1 2\n-1"), "FIXED_EDGES_SECTION"),
        (SCATTER.replace("\n7 ", "\n8 "), "number of its own"),
        (SCATTER.replace("\n7 ", "\nseven "), "line 12 holds 'seven'"),
        (SCATTER.replace(": 60", ": 99999999"), "100,000"),
    ],
)
def test_a_bad_file_gets_its_cause(text, cause):
    with pytest.raises(BadInput, match=cause):
        Salesman(write("bad.tsp", text))


def test_a_city_without_a_place_is_refused():
    with pytest.raises(BadInput, match="line 3, column y has no number"):
        Salesman(write("cities.csv", "x,y\n0,0\n3,\n3,2\n0,2\n"))


PIECES = [b"", b"\n", b"-", b"nan", b"1e999", b"\0", b"\xff", b":", b"EOF", b"EXPLICIT", b"9" * 30]


@settings(max_examples=200)
@given(
    edits=st.lists(
        st.tuples(st.integers(0, 160), st.integers(0, 9), st.sampled_from(PIECES)), max_size=3
    ),
    text=st.sampled_from([located("GEO", *BOX), "id,x,y\n1,0,0\n2,3,0\n3,3,2\n4,0,2\n"]),
)
def test_a_damaged_file_is_read_or_refused(edits, text):
    content, path = text.encode(), Path("damaged.txt")
    for place, count, piece in edits:
        content = content[:place] + piece + content[place + count :]
    path.write_bytes(content)
    try:
        problem = Salesman(path)
    except BadInput as error:
        assert path.name in str(error)
    else:
        assert np.isfinite(problem.evaluate(np.arange(problem.space.length, dtype=np.int32)[None]))


@pytest.mark.parametrize("count", [3, 4, 5, 8])
def test_edge_assembly_finds_the_shortest_of_all_tours(count):
    points = np.random.default_rng(count).integers(4, size=(count, 2)) * 100  # some coincide
    text = located("EUC_2D", *points)
    problem = Salesman(write("few.tsp", text))
    every = np.array(list(itertools.permutations(range(count))), np.int32)
    result = quick({"problem": "tsp", "problem.data": "few.tsp", "population": 6})
    assert result.best_value == problem.evaluate(every).min() == length(text, result.best)


def test_edge_assembly_solves_a_grid_and_distant_clusters():
    grid = [(10 * x + 5000 * far, 10 * y) for far in range(2) for x in range(10) for y in range(12)]
    write("grid.tsp", located("EUC_2D", *np.random.default_rng(0).permutation(grid)))
    config = {"problem": "tsp", "problem.data": "grid.tsp", "population": 30}
    result = quick(config | {"stop.generations": 150})
    assert result.best_value == 238 * 10 + 2 * 4910 and sorted(result.best) == [*range(1, 241)]
    assert set(result.adaptation.value) >= {1, 2}


def test_many_cities_are_polished_to_near_the_expected_shortest_tour():
    count, side = 6000, 10**6
    write("many.tsp", located("EUC_2D", *np.random.default_rng(0).integers(side, size=(count, 2))))
    config = {"problem": "tsp", "problem.data": "many.tsp", "population": 2}
    result = quick(config | {"stop.generations": 2})
    assert sorted(result.best) == [*range(1, count + 1)]
    assert result.best_value < 1.12 * 0.7124 * side * count**0.5  # Beardwood et al.'s constant
