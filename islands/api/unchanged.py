"""Checking, before a resume, that the problem is still the one whose values are stored.

Hashes find most edits. They cannot see all that an objective reads, so stored points are also
evaluated again.
"""

import functools
import math
import time
from collections.abc import Callable, Sequence

import numpy as np

from islands.api.format_1 import comparable_with_format_1, recipe_of
from islands.config.inputs import CODE, Inputs, inputs_of, is_variable
from islands.config.run_config import RunConfig
from islands.core.evaluations import Evaluations
from islands.core.fronts import OBJECTIVES
from islands.core.ordering import VALUE, VIOLATION
from islands.core.types import Floats, Genomes, Plain, Scores
from islands.errors import BadInput
from islands.problems.problem import Problem
from islands.runtime.executor import Watcher
from islands.runtime.runtimes import check_runnable, open_runtime
from islands.storage.folder import Folder
from islands.storage.recorder import newest_intact_checkpoint

USUAL_POINTS, MOST_POINTS = 2, 32
"""The best and the worst stored point; and how many where a variable differs."""
LEAST_ROUNDS, MOST_ROUNDS, PATIENCE_SECONDS = 4, 200, 2
"""How often points that give other values are tried, to tell noise from a change."""
NOISE_MARGIN = 10
"""How many ranges of the new noisy values a stored one may lie outside them. The best is biased."""
Evaluate = Callable[[Genomes], Evaluations]


class Changed(BadInput):
    """The stored values do not belong to the problem as it is now."""

    def __init__(self, what: str, evidence: str = "") -> None:
        reason = f"This cannot be resumed, because {what} has changed since it started."
        super().__init__(f"{reason} {evidence}".rstrip())


def require_unchanged(runs: Sequence[tuple[Folder, RunConfig]], watcher: Watcher) -> None:
    """Each folder comes with the config that is to go on from it."""
    probes = []
    for folder, config in runs:
        recipe, problem = recipe_of(folder), config.spec.problem
        require_same_hashes(recipe.get("search_inputs", {}), config.search_inputs, only_known=True)
        is_in_old_sweep = "uncounted" not in recipe and "sweep" in folder.read("description")
        variables = [] if is_in_old_sweep else require_same_hashes(recipe["inputs"], config.inputs)
        if problem.is_user_code and not (problem.is_noisy or problem.changes or problem.is_by_hand):
            state = newest_intact_checkpoint(folder).get("state")
            if state and (points := _stored_points(state, problem)):
                probes.append((config, points, variables))
        elif variables:
            raise Changed(variables[0])
    if not probes:
        return
    settings, works = probes[0][0].runtime, [config.work for config, *_ in probes]
    check_runnable(settings, works)
    with open_runtime(settings, works, watcher) as runtime:
        for config, (genomes, scores), variables in probes:
            pool, replenish, close = runtime.place(config.work, 2).open_pool(None)
            try:
                evaluate = functools.partial(pool.evaluate, meanwhile=replenish)
                _require_same_values(config, genomes, scores, variables, evaluate)
            finally:
                close(True)
            if variables:
                watcher.notice(f"{', '.join(variables)} differs, but the stored values still hold.")


def require_same_hashes(before: Inputs, now: Inputs, *, only_known: bool = False) -> list[str]:
    """Refuse other files and other code. Returns the variables that differ."""
    if CODE not in before:
        before, now = comparable_with_format_1(before, now)
    names = before.keys() & now.keys() if only_known else before.keys() | now.keys()
    differing = sorted(name for name in names if before.get(name) != now.get(name))
    for name in sorted(differing, key=lambda name: name == CODE):  # a file's name says more
        if not is_variable(name):
            hint = "Give it again, as in islands.resume(ID, {'algorithm': ...})."
            raise Changed(name, hint * name.startswith("the object "))
    return differing


def _stored_points(state: Plain, problem: Problem) -> tuple[Genomes, Scores] | None:
    """The best, the worst, and then others. A violation that was not kept is NaN."""
    history = state["history"]
    batches = [island["scored"] for island in state["islands"] if island["scored"]]
    batches += [request[-1] for request in state["journal"].get("requests", [])]
    parts = [(batch["genomes"], batch["scores"]) for batch in batches]
    if problem.objectives == 1:
        parts += [
            (i["history"]["best_genome"], i["history"]["best_score"]) for i in state["islands"]
        ]
        parts += [([g], [(math.nan, problem.sign * v)]) for _, g, v in history["milestones"]]
    elif members := history["archive"]["members"]:
        parts.append(members)
    pairs = [pair for part in parts for pair in zip(*part, strict=True)]
    distinct = {own[0].tobytes(): own for own in reversed(pairs) if own[1][VIOLATION] != math.inf}
    if not distinct:
        return None
    genomes, scores = map(np.array, zip(*distinct.values(), strict=True))
    best = int(np.lexsort(scores.T[::-1])[0])
    by_value = np.argsort(scores[:, -1])[::-1]
    rows = list(dict.fromkeys([best, *by_value[:: math.ceil(len(scores) / MOST_POINTS)].tolist()]))
    return genomes[rows], scores[rows]


def _require_same_values(
    config: RunConfig, genomes: Genomes, stored: Scores, variables: list[str], evaluate: Evaluate
) -> None:
    tolerance = _tolerance(stored, relative=1e-9 if variables else 1e-6)
    started, count = time.monotonic(), USUAL_POINTS
    first = evaluate(genomes[:count])
    scores, notes = first.scores, first.notes
    if variables and len(genomes) > count:
        is_quick = time.monotonic() - started < PATIENCE_SECONDS
        more = evaluate(genomes[count : MOST_POINTS if is_quick else 3 * count]).scores
        scores = np.concatenate([scores, more])
    is_off = np.any(abs(scores - stored[: len(scores)]) > tolerance[: len(scores)], axis=1)
    if not is_off.any():
        return
    problem, row = config.spec.problem, int(is_off.argmax())
    if variables:  # one that these very evaluations have changed is scratch space
        after = inputs_of(problem)
        variables = [name for name in variables if after.get(name) == config.inputs.get(name)]
    if not variables and _is_noise(
        genomes[:count], stored[:count], tolerance[:count], scores[:count], evaluate
    ):
        return
    point = f"{problem.space.decode(genomes[row])!s:.200}"
    if scores[row, VIOLATION] == math.inf:
        evidence = f"It now fails at {point}:\n{notes.get(row, 'The value is NaN or infinite.')}"
    else:
        before, now = (_in_words(own[row], problem) for own in (stored, scores))
        evidence = f"At {point} it gave {before}, and now gives {now}."
    raise Changed(" or ".join(variables) or "the objective or its data", evidence)


def _tolerance(stored: Scores, relative: float) -> Floats:
    """How much each score may differ by rounding. Near zero that must be an absolute amount."""
    sizes = abs(np.nan_to_num(stored)).max(axis=1)
    scale = min(sizes.max(), 1e6 * max(float(np.median(sizes)), 1))  # less any huge penalty
    return np.asarray(relative * abs(stored) + 1e-12 * scale)


def _is_noise(
    genomes: Genomes, stored: Scores, tolerance: Floats, first: Scores, evaluate: Evaluate
) -> bool:
    """Whether the stored values fit those of further tries, which may differ or fail by chance."""
    rounds, deadline = [first], time.monotonic() + PATIENCE_SECONDS
    while len(rounds) < LEAST_ROUNDS or (len(rounds) < MOST_ROUNDS and time.monotonic() < deadline):
        shift = len(rounds)  # a vectorised objective's noise may depend on the row
        rounds.append(np.roll(evaluate(np.roll(genomes, shift, axis=0)).scores, -shift, axis=0))
        tries = np.array(rounds)
        tries[tries[..., VIOLATION] == math.inf] = math.nan
        low, high = np.fmin.reduce(tries), np.fmax.reduce(tries)
        margin = NOISE_MARGIN * (high - low) + tolerance
        fits = np.all(np.isnan(stored) | ((low - margin <= stored) & (stored <= high + margin)), 1)
        if fits.all() or (fits.any() and np.any(high - low > tolerance)):
            return True
    return False


def _in_words(score: Floats, problem: Problem) -> str:
    values = (
        problem.sign * score[VALUE:]
        if problem.objectives == 1
        else problem.signs * score[OBJECTIVES:]
    )
    text = ", ".join(f"{value + 0.0:.10g}" for value in values)
    return f"{text} with the violation {score[VIOLATION]:.6g}" if score[VIOLATION] > 0 else text
