"""Runs' hypervolumes, measured from a common reference point."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from islands.analysis.trial import CURVE_COLUMNS, Trial
from islands.core.hypervolume import hypervolume, reference_beyond
from islands.core.types import Floats, Plain

if TYPE_CHECKING:
    import pandas as pd


def yardstick_of(result: Plain) -> Plain | None:
    names = ("reference", "maximized")
    return {name: result[name] for name in names} if result.get("reference") else None


def on_one_reference(
    trials: Sequence[Trial], fronts_of: Callable[[Trial], "pd.DataFrame"]
) -> list[Trial]:
    """Where a problem's runs each chose a reference point, measure all again from a common one."""
    from islands.analysis.verdict import grouped

    again: dict[int, Trial] = {}
    for block in grouped([trial for trial in trials if trial.yardstick], lambda t: t.problem):
        if all(trial.yardstick == block[0].yardstick for trial in block):
            continue
        yardstick = block[0].yardstick or {}
        signs = np.where(yardstick["maximized"], -1.0, 1.0)
        finals = [_snapshots(fronts_of(trial), signs)[-1] for trial in block]
        feasible = [final for final in finals if not final[2]] or finals
        reference = reference_beyond(np.concatenate([final[3] for final in feasible]))
        for trial in block:
            curve = _curve(_snapshots(fronts_of(trial), signs), reference)
            again[id(trial)] = dataclasses.replace(
                trial,
                curve=curve,
                row=trial.row | {"best_value": float(curve["value"][-1])},
                yardstick=yardstick | {"reference": (signs * reference).tolist()},
            )
    return [again.get(id(trial), trial) for trial in trials]


def _snapshots(table: "pd.DataFrame", signs: Floats) -> list[tuple[int, int, float, Floats]]:
    evaluations, generation, violation, point, value = (
        table[name].to_numpy()[:: 1 if name == "value" else len(signs)]
        for name in ("evaluations", "generation", "violation", "point", "value")
    )
    starts = np.flatnonzero(point == 0)
    fronts = np.split(signs * value.reshape(-1, len(signs)), starts[1:])
    columns = evaluations[starts], generation[starts], violation[starts]
    return list(zip(*columns, fronts, strict=True))


def _curve(snapshots: list[tuple[int, int, float, Floats]], reference: Floats) -> Plain:
    rows = [
        (evaluations, generation, 0.0 if violation else hypervolume(points, reference), violation)
        for evaluations, generation, violation, points in snapshots
    ]
    return dict(zip(CURVE_COLUMNS, np.array(rows).T, strict=True))
