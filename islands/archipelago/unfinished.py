"""What a run has found so far, from its state."""

import copy

import numpy as np

from islands.archipelago.archipelago import Archipelago, RunResult
from islands.archipelago.spec import RunSpec
from islands.core.types import Plain


def ending_so_far(spec: RunSpec, state: Plain) -> RunResult:
    """How the run would end if it stopped here. Nothing is evaluated or changed."""
    return Archipelago.in_one_process(spec, state | {"islands": islands_so_far(state)}).close()


def islands_so_far(state: Plain) -> list[Plain]:
    """The islands' states, with the evaluations that a pool has finished but not handed over."""
    islands: list[Plain] = list(map(copy.copy, state["islands"]))
    for index, evaluations, scores, notes, *_ in state["journal"].get("requests", []):
        island, done = islands[index], np.flatnonzero(~np.isnan(scores[:, 0]))
        if island["evaluations"] != evaluations or island["asked"] is None or not len(done):
            continue
        earlier = scores[:0] if island["scored"] is None else island["scored"]
        rows = np.concatenate([np.arange(len(earlier)), len(earlier) + done])
        place = {row: len(earlier) + new for new, row in enumerate(done.tolist())}
        island["asked"] = island["asked"][rows]
        island["scored"] = np.concatenate([earlier, scores[done]])
        island["notes"] = [*island["notes"], *((place[row], note) for row, note in notes)]
        island["evaluations"] += len(done)
    return islands
