"""Finding stored runs and sweeps: in MLflow, or in the working folder where that knows more."""

import contextlib
import functools
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

from islands.analysis.trial import CURVE_COLUMNS, Trial
from islands.api import format_1
from islands.api.description import public_uri
from islands.api.result import Result
from islands.api.unfinished import so_far_in
from islands.core.types import Plain
from islands.errors import BadInput
from islands.storage.folder import FAILED, FINISHED, Folder
from islands.storage.tables import read_table
from islands.tracking import layout

if TYPE_CHECKING:
    import pandas as pd

    from islands.api.sweep_result import Sweep
    from islands.tracking.store import Store, StoreRow


class Stored(ABC):
    """A run or a sweep."""

    id: str
    level: str
    name: str
    state: str
    error: str | None

    @abstractmethod
    def recipe(self) -> Plain: ...

    @abstractmethod
    def summary(self) -> Plain:
        """A run's result as it is stored, or its result so far."""

    @abstractmethod
    def table(self, name: str) -> "pd.DataFrame": ...

    @abstractmethod
    def runs(self) -> Sequence["Stored"]:
        """A sweep's runs that have started."""

    def load(self) -> "Result | Sweep":
        return self.result() if self.level == "run" else verdict_on([self])

    def result(self) -> Result:
        return Result.from_dict(self.summary(), self.table)

    def trials(self) -> list[Trial]:
        """A run as one trial, or the runs of a sweep that have ended."""
        from islands.api.trials import curve_of, trial_of, with_differences

        if self.level == "sweep":
            ended = [run for run in self.runs() if run.state in (FINISHED, FAILED)]
            return with_differences([trial for run in ended for trial in run.trials()])
        summary, curve = {}, curve_of([])
        if self.state != FAILED:
            summary, table = self.summary(), self.table("improvements")
            curve = {name: table[name].to_numpy() for name in CURVE_COLUMNS}
        row = {"id": self.id, "status": self.state, "error": self.error}
        return [trial_of(self.recipe(), row, summary, curve, {})]


class InFolder(Stored):
    def __init__(self, folder: Folder) -> None:
        self._folder, self._status = folder, folder.read("status")
        description = folder.read("description")
        if not (description and self._status):
            raise BadInput("Nothing has been saved yet.")
        self.id, self.level, self.name = (
            folder.public_id(),
            description["level"],
            description["name"],
        )
        self.state, self.error = self._status["state"], self._status.get("error")
        self.started, self.uri = description["created"], description.get("uri")

    def recipe(self) -> Plain:
        return format_1.recipe_of(self._folder)

    def summary(self) -> Plain:
        return {"id": self.id} | dict(self._with_result["result"])

    def table(self, name: str) -> "pd.DataFrame":
        return read_table(self._folder.records, self._with_result, name)

    def runs(self) -> list[Stored]:
        return [InFolder(run) for run in self._folder.runs()]

    @functools.cached_property
    def _with_result(self) -> Plain:
        status = self._status if "result" in self._status else so_far_in(self._folder)
        if not status:
            cause = self.error or "It has not saved any evaluation with a value."
            raise BadInput(f"The run {self.id} has no result. {cause}")
        return status


class InStore(Stored):
    def __init__(self, store: "Store", entry: "StoreRow") -> None:
        self._store, self._entry = store, entry
        self.id, self.level, self.name = entry.id, entry.level, entry.name
        self.state, self.error, self.started = entry.state, entry.error, entry.started

    def recipe(self) -> Plain:
        recipe: Plain = self._store.read_json(self._entry, "recipe.json")
        return recipe if "folder" in recipe else self._in_format_1() | recipe

    def summary(self) -> Plain:
        return dict(self._store.read_json(self._entry, "result.json"))

    def table(self, name: str) -> "pd.DataFrame":
        return self._store.read_table(self._entry, name)

    def runs(self) -> list[Stored]:
        return [InStore(self._store, run) for run in self._store.runs_of(self._entry)]

    def trials(self) -> list[Trial]:
        from islands.api.trials import trials_from_files

        if self.level == "run" or self.state != FINISHED:
            return super().trials()
        facts = self._store.read_json(self._entry, "trials.json")
        if "inputs" not in facts[0] and (known := self._in_format_1()):
            for fact in facts:
                fact["inputs"] = format_1.inputs_in_sweep(known["inputs"], fact["settings"])
        return trials_from_files(facts, self.table("curves"))

    def _in_format_1(self) -> Plain:
        """The recipe from the working folder, the only place where format 1 kept its hashes."""
        folder = Folder.named(self._entry.tags[layout.KEY])
        return format_1.recipe_of(folder) if folder.read("description") else {}


class Finder:
    def __init__(self, uri: str | None) -> None:
        self._uri = uri

    def find(self, id: str) -> Stored:
        """By its id, the start of that, or `last`."""
        waiting = self._in_folder(id)
        if waiting is None:
            return InStore(self._store, self._store.find(id))
        if id == "last":
            with contextlib.suppress(BadInput):  # the store may be empty, or down
                newest = InStore(self._store, self._store.find(id))
                if newest.id != waiting.id and newest.started > waiting.started:
                    return newest
        return waiting

    @functools.cached_property
    def _store(self) -> "Store":
        from islands.tracking.store import Store

        return Store(self._uri)

    @functools.cached_property
    def _waiting(self) -> list[Folder]:
        return list(filter(Folder.is_ahead_of_store, Folder.all()))

    def _in_folder(self, id: str) -> InFolder | None:
        try:
            folder = Folder.find(id, None if id == "last" else self._waiting)
            found = InFolder(folder)
        except BadInput:
            return None
        is_elsewhere = id == "last" and self._uri and found.uri != public_uri(self._uri)
        return found if folder.is_ahead_of_store() and not is_elsewhere else None


def verdict_on(
    found: Sequence[Stored], by: str | None = None, budget: int | None = None
) -> "Sweep":
    from islands.api.fronts import on_one_reference
    from islands.api.sweep_result import IN_VERDICT, Sweep
    from islands.api.trials import with_differences, with_versions

    distinct = list({stored.id: stored for stored in found}.values())
    trials, notes = [], []
    for stored in distinct:
        trials += (own := stored.trials())
        if stored.state not in (FINISHED, FAILED):
            counted = f"{len(own):,} of its runs have ended, and only those count"
            extent = counted if stored.level == "sweep" else "it counts as far as it got"
            notes.append(f"The {stored.level} {stored.id[:8]} is unfinished: {extent}.")
    if not trials:
        started = ", ".join(run.id[:8] for sweep in distinct for run in sweep.runs()[:8])
        hint = f" `islands show ID` gives the best so far of: {started}." if started else ""
        raise BadInput(f"None of these runs has ended, so there is nothing to compare.{hint}")
    if len(distinct) > 1:
        trials, changes = with_versions([t for t in trials if t.row.get(IN_VERDICT, True)])
        once = {json.dumps([t.point, t.settings["seed"]]): t for t in with_differences(trials)}
        if repeats := len(trials) - len(once):
            notes.append(f"{repeats:,} runs repeat another's setting and seed, and count once.")
        trials, notes = list(once.values()), notes + changes

    @functools.cache
    def runs() -> dict[str, Stored]:
        parts = ([own] if own.level == "run" else own.runs() for own in distinct)
        return {run.id: run for part in parts for run in part}

    trials = on_one_reference(trials, lambda trial: runs()[trial.row["id"]].table("fronts"))
    id = distinct[0].id if len(distinct) == 1 else None
    return Sweep.of(id, trials, by=by, budget=budget, notes=notes)
