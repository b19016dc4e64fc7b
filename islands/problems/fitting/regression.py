"""A parsed model over columns of numbers: its loss, its slopes and its picture."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from islands.core.types import Floats
from islands.problems.fitting import losses
from islands.problems.fitting.formula import Side
from islands.problems.problem import CompiledProblem, Milestone, NewFigure
from islands.spaces.parameters import Parameters

Loss = Literal["squared", "absolute", "huber"]
_LOSSES = {"squared": losses.SQUARED, "absolute": losses.ABSOLUTE, "huber": losses.HUBER}
MOST_DRAWN = 5000


class Regression(CompiledProblem):
    """`columns` is keyed by the formula's names. Its other names are the parameters."""

    space: Parameters

    def __init__(
        self,
        response: Side,
        model: Side,
        columns: Mapping[str, Floats],
        bounds: Mapping[str, tuple[float, float]],
        loss: Loss = "squared",
        delta: float = 1.0,
    ) -> None:
        self.response_name = response.text
        self.response = response_values(response, columns)
        self.predictors = [name for name in model.tape.names if name in columns]
        self.columns = np.array([columns[name] for name in self.predictors])
        self.columns = self.columns.reshape(len(self.predictors), len(self.response))
        self._data = losses.Data(self.columns, self.response)
        parameters = [name for name in model.tape.names if name not in columns]
        self._value = model.tape.bytecode(model.result, self.predictors, parameters)
        slopes = np.array(model.tape.derivatives(model.result, parameters), np.int64)
        self._with_slopes = model.tape.bytecode(model.result, self.predictors, parameters), slopes
        # The absolute loss has no corner to round: its delta only keeps the weights finite.
        tiny = 1e-12 * float(np.abs(self.response).mean()) or 1e-300
        self._loss = _LOSSES[loss], tiny if loss == "absolute" else float(delta)
        self.space = Parameters(parameters, bounds, self._magnitudes(), self._slopes)

    def evaluate(self, genomes: Floats) -> Floats:
        return losses.total_losses(self._value, self._data, genomes, *self._loss)

    def predict(self, genome: Floats, columns: Floats) -> Floats:
        return losses.predict(self._value, np.ascontiguousarray(columns), genome)

    def draw(self, new_figure: NewFigure, milestones: Sequence[Milestone]) -> None:
        genome, every = milestones[-1].genome, -(-len(self.response) // MOST_DRAWN)
        columns, observed = self.columns[:, ::every], self.response[::every]
        fitted = self.predict(genome, columns)
        figure = new_figure("fit")
        figure.set_size_inches(7.5, 6)
        top, bottom = figure.subplots(2, sharex=True, height_ratios=(3, 1))
        has_one_predictor = len(self.predictors) == 1
        across = columns[0] if has_one_predictor else fitted
        line = np.linspace(across.min(), across.max(), 400)
        top.scatter(across, observed, s=12, color="black")
        top.plot(line, self.predict(genome, line[None]) if has_one_predictor else line)
        best = ", ".join(f"{name} = {v:.5g}" for name, v in self.space.decode(genome).items())
        top.set_ylabel(self.response_name[:60])
        top.set_title(best[:200] + (f" (1 row in {every})" if every > 1 else ""), size=9, wrap=True)
        bottom.scatter(across, observed - fitted, s=12, color="black")
        bottom.axhline(0)
        bottom.set(xlabel=self.predictors[0] if has_one_predictor else "fitted", ylabel="residual")

    def _slopes(self, genomes: Floats) -> Floats:
        return losses.normal_equations(*self._with_slopes, self._data, genomes, *self._loss)

    def _magnitudes(self) -> Floats:
        """Values of the data, their spreads and their inverses: parameters often are such."""
        found = [1.0]
        for column in (self.response, *self.columns):
            spread = float(np.ptp(column))
            found += [*np.quantile(column, np.linspace(0, 1, 12)), spread, spread / 4, spread / 16]
        sizes = np.array([size for size in found if 1e-140 < abs(size) < 1e140])
        return np.concatenate([sizes, 1 / sizes])


def response_values(response: Side, columns: Mapping[str, Floats]) -> Floats:
    names = list(response.tape.names)
    table = np.array([columns[name] for name in names])
    return losses.predict(response.tape.bytecode(response.result, names, []), table, np.empty(0))
