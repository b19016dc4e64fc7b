import numpy as np
import pytest
from helpers import quick

from islands.problems.sentence import Sentence
from islands.problems.trees import Trees

TEXT = "EVOLUTION OF STRUCTURE, STEP BY STEP"


@pytest.mark.parametrize(
    ("target", "written", "value"),
    [
        ("STEP BY", "UTEP BZ", 5),
        (TEXT, TEXT.replace("EVOLUTION", "EVOLUTIOM"), 1),
        (TEXT, TEXT.replace("STEP BY", "STEP ,Y"), 676),
    ],
)
def test_sentence_values(target, written, value):
    problem = Sentence(target)
    assert problem.evaluate(problem.space.encode(written)[None]) == [value]


def test_sentence_codes():
    codes = np.array([72, 79, 83, 92, 73, 74, 86, 74, 84, 84])
    assert Sentence(TEXT).space.decode(codes) == "HOS,IJVJTT"


def test_sentence_takes_the_reference_number_of_generations():
    generations = [quick(seed=seed).generations_to_target for seed in range(100)]
    assert 118 <= np.median(generations) <= 132


def test_single_step_selection_gets_nowhere():
    assert quick(algorithm="random").best_value > 300


def test_a_text_of_many_different_characters():
    text = "".join(map(chr, range(0x400, 0x500)))
    assert quick({"problem.text": text, "initial": [text]}).best == text


def test_trees_at_least_squares():
    line = np.array([[-6.1883945124, 0.2557471264]])
    assert Trees().evaluate(line)[0] == pytest.approx(215.772189469781, rel=1e-12)


def test_trees_reach_the_reference_error():
    results = [quick(problem="trees", islands=1, seed=seed) for seed in range(100)]
    assert 215.772189 < np.median([result.best_value for result in results]) < 215.85
    history = results[0].history
    assert results[0].evaluations == 100 * 1001
    assert (history.generation_best.diff() > 0).any()
    assert results[0].best_value == history.generation_best.min()
