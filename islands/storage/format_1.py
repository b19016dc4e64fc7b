"""The state in a checkpoint of format 1, as it is stored today."""

from typing import Any

import numpy as np

from islands.core.types import Plain

_RUN_HISTORY = ("target", "milestones", "evaluations")
_ARCHIVE = ("best_generation", "best_genome", "peak_generation", "size", "signs", "reference")


def upgraded(state: Plain) -> Plain:
    planner, ledger = state["planner"], state["ledger"]
    due = {
        epoch: (tuple(best), stalled, list(map(_migrants, emigrants)), _stats(stats))
        for epoch, (best, stalled, emigrants, *stats) in planner["due"]
    }
    if schedule := planner.get("schedule"):
        schedule["open"] = {int(epoch): own for epoch, own in schedule["open"].items()}
    return {
        "islands": list(map(_island, state["islands"])),
        "journal": _journal(state["journal"], state["islands"]),
        "coordinator": {
            "complete": planner["complete"],
            "only_errors": planner.get("only_errors", True),
            "waiting": list(map(_report, planner["waiting"])),
            "due": due,
            "schedule": schedule,
        },
        "history": _picked(ledger, _RUN_HISTORY)
        | {
            "reached": ledger["reached"] and tuple(ledger["reached"]),
            "drained_best": tuple(ledger["drained_best"]),
            "archive": _archive(ledger),
        },
    }


def _picked(old: Plain, names: tuple[str, ...]) -> Plain:
    return {name: old[name] for name in names if name in old}


def _stats(stats: list[Any]) -> list[Any]:
    return [(tuple(best), *rest) for part in stats for best, *rest in part]


def _migrants(old: Any) -> Any:
    """A migrant's score was followed by its source and by whether it was admitted."""
    return old and (old[0], old[1][:, :-2].copy(), old[1][:, -2].astype(int).tolist())


def _arrivals(old: Any) -> Any:
    return None if old is None else (*_migrants([None, old])[1:], old[:, -1].astype(int) - 1)


def _report(fields: list[Any]) -> tuple[Any, ...]:
    old = list(fields)
    old[3], old[8], old[9] = tuple(old[3]), _arrivals(old[8]), _migrants(old[9])
    old[12:13] = [tuple(front) if front and len(front[0]) else None for front in old[12:13]]
    return tuple(old)


def _island(old: Plain) -> Plain:
    state, scores = old["population"] | _picked(old, ("horizon",)), old["scored"]
    if old.get("newcomers") is not None:
        state["memory"]["migrants"] = old["newcomers"]
    scored = None
    if scores is not None:
        genomes = old["asked"][: len(scores)]
        scored = {"genomes": genomes, "scores": scores, "notes": dict(old["notes"])}
    purpose = "sample" if old.get("is_sampling") else "search"
    return old | {
        "purpose": purpose if len(state["scores"]) else "first",
        "arrivals": _arrivals(old["arrivals"]),
        "scored": scored,
        "state": state,
        "rngs": [{"stream": old["stream"]}, {"stream": old["migration_stream"]}],
        "history": old["logbook"],
    }


def _journal(old: Plain, islands: list[Plain]) -> Plain:
    """A request held NaN in the rows that were not evaluated."""
    requests = []
    for index, first, scores, notes, *repeats in old.get("requests", []):
        island, rows = islands[index], np.flatnonzero(~np.isnan(scores[:, 0]))
        if len(rows) and island["evaluations"] == first and island["asked"] is not None:
            earlier = 0 if island["scored"] is None else len(island["scored"])
            batch = {
                "genomes": island["asked"][earlier + rows],
                "scores": scores[rows],
                "notes": {rows.tolist().index(row): note for row, note in notes},
                "repeats": sum(repeats),
            }
            requests.append([index, first, rows.tolist(), batch])
    cache = {"genomes": old["keys"], "scores": old["scores"]} if len(old.get("keys", ())) else None
    return {"requests": requests, "cache": cache}


def _archive(ledger: Plain) -> Plain:
    archive = _picked(ledger, _ARCHIVE)
    archive |= {name: tuple(score) for name, score in _picked(ledger, ("best", "peak")).items()}
    if "entered" not in ledger:
        return archive
    return archive | {
        "members": None if ledger["scores"] is None else (ledger["genomes"], ledger["scores"]),
        "islands": {int(i): (tuple(a), tuple(b), c) for i, (a, b, c) in ledger["islands"].items()},
        "evaluations": ledger["entered"],
        "generation": ledger["generation"],
    }
