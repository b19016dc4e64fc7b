"""`problem=fit`: a formula and a table. The formula's names that are not columns are parameters."""

import difflib
import math
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import AllowInfNan

from islands.core.types import Name, Positive
from islands.errors import BadInput, did_you_mean
from islands.problems.fitting.formula import parse
from islands.problems.fitting.regression import Loss, Regression, response_values
from islands.spaces.box import FAR

Limit = Annotated[float, AllowInfNan()] | None
Names = Collection[str]
MOST_PARAMETERS = 200


class Fit(Regression):
    def __init__(
        self,
        data: Path,
        model: str,
        bounds: dict[str, tuple[Limit, Limit]] | None = None,
        loss: Loss = "squared",
        delta: Positive | None = None,
        decimal: Literal["point", "comma"] | None = None,
        sheet: Name | None = None,
    ) -> None:
        from islands.problems.tables.table import Table, rows_notice  # not needed on actors

        if delta is not None and loss != "huber":
            raise BadInput("problem.delta is used only by problem.loss=huber.")
        response, formula = parse(model)
        names = list(dict.fromkeys([*response.tape.names, *formula.tape.names]))
        limits = {name: _limits(name, *pair) for name, pair in (bounds or {}).items()}
        table = Table(data, names, sheet)
        places = table.places_of([name for name in names if name not in limits])
        parameters = [name for name in formula.tape.names if name not in places]
        _check_names(response.tape.names, parameters, limits, places, table.header)

        lines, values = table.numbers(list(places.values()), decimal)
        is_complete = ~np.isnan(values).any(axis=0)
        columns = dict(zip(places, values[:, is_complete], strict=True))
        if (rows := int(is_complete.sum())) < len(parameters):
            raise BadInput(f"{data} has {rows} complete rows for {len(parameters)} parameters.")
        for line in lines[is_complete][~np.isfinite(response_values(response, columns))][:1]:
            raise BadInput(f"{response.text} is not a finite number in line {line} of {data}.")
        super().__init__(response, formula, columns, limits, loss, delta or 1.0)
        self.files = (data,)
        self.notices = (
            f"columns: {', '.join(table.header[place] for place in places.values())}",
            f"parameters: {', '.join(parameters)}",
            rows_notice(rows, len(lines)),
            *table.notices,
        )


def _limits(name: str, low: float | None, high: float | None) -> tuple[float, float]:
    low, high = -math.inf if low is None else low, math.inf if high is None else high
    if not (low <= high and low < FAR and high > -FAR):
        raise BadInput(f"problem.bounds of {name} must be [low, high], not [{low}, {high}].")
    return max(low, -FAR), min(high, FAR)


def _check_names(
    response: Names, parameters: Names, bounded: Names, places: dict[str, int], header: list[str]
) -> None:
    titles = [title for title in header if title]
    listed = f"The columns are {', '.join(titles[:30])}."
    for name in set(bounded) - set(parameters):
        hint = did_you_mean(name, parameters)
        raise BadInput(f"problem.bounds names {name}, which is not a parameter. {hint}")
    for name in set(response) - places.keys():
        raise BadInput(f"The left side of the model uses {name}, which is not a column. {listed}")
    used = [header[place] for place in places.values()]
    for name in parameters:
        for title in titles:
            if name not in bounded and _looks_misspelt(name, title, title in used):
                raise BadInput(
                    f"{name} is not a column. Did you mean `{title}`? If {name} is a parameter, "
                    f"say so with 'problem.bounds.{name}=[null,null]'."
                )
    if not response:
        raise BadInput(f"The left side of the model must use a column. {listed}")
    if not 0 < len(parameters) <= MOST_PARAMETERS:
        raise BadInput(
            f"The model has {len(parameters)} parameters, and needs 1 to {MOST_PARAMETERS}. "
            "Write them out, as in y ~ a + b*x."
        )
    if len(parameters) > 1 and places.keys() == set(response):
        raise BadInput(f"None of {', '.join(parameters)} is a column to predict from. {listed}")


def _looks_misspelt(name: str, title: str, is_used: bool) -> bool:
    name, title = name.casefold(), title.casefold()
    if is_used and title in name:  # as in b_height * height
        return False
    letters = ["".join(sorted(filter(str.isalnum, text))) for text in (name, title)]
    if letters[0] == letters[1]:
        return len(name) > 1
    return len(title) >= 4 and difflib.SequenceMatcher(None, name, title).ratio() >= 0.75
