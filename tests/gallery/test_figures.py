import matplotlib
import numpy as np
import pytest
from helpers import QUICK, quick, refusal, spec_of, write
from matplotlib import pyplot
from matplotlib.backend_bases import MouseEvent
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

import islands
from islands.core.streams import spawn
from islands.gallery.figures.biomorphs import Genes, figure_of

pytestmark = pytest.mark.usefixtures("blank_store")
matplotlib.use("agg")


def test_a_biomorph_is_symmetric_and_can_be_found_again():
    genes = [3, -2, 5, 1, 4, -6, 2, 7, -1]
    lines = figure_of(Genes().encode(genes))
    assert len(lines) == 31 and {*map(tuple, lines)} == {*map(tuple, lines * [-1, 1, -1, 1])}
    config = {
        "problem": "biomorph",
        "problem.genes": genes,
        "initial": [[3, -1, 5, 1, 3, -6, 2, 6, 1]],
    }
    assert quick(config).best == genes


def test_breeding_by_hand_follows_the_clicks_and_records_the_lineage(monkeypatch):
    clicks, chosen, parents = [4, None, 7, 0, 2], [], []

    def act(canvas, timeout):
        def drawing(place):
            return np.array(canvas.figure.axes[place].collections[0].get_segments()).tobytes()

        if not clicks:
            parents.append(drawing(0))
            return pyplot.close(canvas.figure)
        place, point = clicks.pop(0), (1, 1)  # a click beside the figures chooses nothing
        if place is not None:
            parents.append(drawing(0))
            chosen.append(drawing(place))
            point = canvas.figure.axes[place].transAxes.transform((0.5, 0.5))
        return MouseEvent("button_press_event", canvas, *point, 1)._process()

    monkeypatch.setattr(FigureCanvasAgg, "required_interactive_framework", "headless")
    monkeypatch.setattr(FigureCanvasAgg, "start_event_loop", act)
    monkeypatch.setattr(pyplot, "show", lambda block: None)
    result = islands.run({"problem": "breeding", "tracking": "none", "seed": 3})
    lineage = result.adaptation.pivot(index="generation", columns="name", values="value")
    drawn = [figure_of(Genes().encode(genes)).tobytes() for genes in lineage.values.tolist()]
    assert parents[1:] == chosen == drawn[:-1] and result.stop_reason == "target"
    again = {
        "problem": "breeding",
        "seed": 3,
        "problem.clicks": [4, 7, 0, 2],
        "stop.generations": 3,
    }
    assert quick(again).best == result.best == lineage.iloc[-1].tolist()


def test_breeding_without_a_display_says_so():
    with pytest.raises(islands.BadInput, match="needs a display"):
        islands.run(QUICK | {"problem": "breeding"})


def test_letters_approach_the_image_and_a_patched_value_is_the_whole_one():
    image = Image.new("RGBA", (60, 40))
    image.paste("red", (0, 0, 30, 40))
    image.save("flag.png")
    config = {"problem": "letters", "problem.data": "flag.png", "problem.count": 30}
    history = quick(config | {"stop.generations": 300}).history.best_value
    assert history.min() < 0.75 * history[0]
    problem, rng = spec_of(config).problem, np.random.default_rng(0)
    siblings = np.tile(problem.space.sample(1, spawn(0)), (30, 1))
    siblings = np.where(rng.random(siblings.shape) < 0.01, rng.random(siblings.shape), siblings)
    assert problem.evaluate(siblings).tolist() == [problem.evaluate(s[None])[0] for s in siblings]


def test_what_is_not_a_figure_is_refused(capfd):
    Image.new("L", (9, 9)).save("blank.png")
    write("text.png", "hello")
    assert "no figure" in refusal(capfd, "run", "problem=lsystem", "problem.data=blank.png")
    assert "as an image" in refusal(capfd, "run", "problem=letters", "problem.data=text.png")
