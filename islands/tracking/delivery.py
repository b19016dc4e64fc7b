"""Bringing MLflow up to date with a folder. Doing so again, or after a crash, doubles nothing."""

import json
import math
import shutil
import tempfile
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from islands.core.types import Columns, Plain
from islands.storage import solutions
from islands.storage.folder import RUNNING, Folder
from islands.storage.recorder import read_so_far
from islands.storage.tables import OPTIONAL, SCHEMAS, chunks_of, read_chunks, to_arrow
from islands.tracking import layout
from islands.tracking.client import Metric, MlflowClient, Param, RunTag, search_all
from islands.tracking.curves import WHOLE_RUN, Curves, Point

LONGEST_TEXT = 5000
FINAL_METRICS = (
    "generations",
    "evaluations",
    "generations_to_target",
    "evaluations_to_target",
    "failures",
    "retries",
    "violation",
    "seconds",
    "seconds_evolving",
)


class Delivery:
    """After an error, make a new one: it asks MLflow what has arrived."""

    def __init__(
        self, client: MlflowClient, place: Plain, folder: Folder, sweep_id: str | None
    ) -> None:
        """`place` holds the `experiment_id`, and whatever else the receipt should say of it."""
        self._client, self._experiment_id, self._folder = client, place["experiment_id"], folder
        self._description = folder.read("description")
        self._curves = Curves(island_bits=3 if sweep_id else 5, run_bits=4 if sweep_id else 6)
        self._offset = 0
        self._sent: dict[tuple[int, str], int] = {}
        self._ids: dict[int, str] = {}
        self._held: dict[int, Plain] = {}
        self._is_open = False
        self._params_due: set[int] = set()
        if folder.read("receipt"):
            self._find_what_arrived()
        self._receipt: Plain = folder.read("receipt") | place
        self._sweep_id = sweep_id

    def deliver(self) -> bool:
        """True when the run has ended and MLflow holds all of it."""
        status = self._folder.read("status")
        has_ended = status["state"] != RUNNING
        if not self._is_open:
            self._open(reopen=not has_ended)
        for chunk in read_chunks(self._folder.records, self._offset, status.get("offset", 0)):
            self._curves.add(chunk)
        self._offset = max(self._offset, status.get("offset", 0))
        result = status.get("result")
        if result:
            self._curves.end()
        for owner in sorted(self._ids, reverse=True):
            points = self._new_points(owner)
            tags: Plain = {}
            if has_ended:
                figures, tags = _summary(status, owner)
                tags |= self._changed_limits(status) if owner == WHOLE_RUN else {}
                step = (result or {}).get("generations", 0)
                held = self._held.get(owner, {})  # a resumed sweep may conclude a second time
                points += [
                    Point(k, v, status["time"], step)
                    for k, v in figures.items()
                    if v != held.get(k)
                ]
            self._log(owner, points, tags)
        if not has_ended:
            return False
        self._send_artifacts(status if result else read_so_far(self._folder) or status)
        for owner in sorted(self._ids, reverse=True):
            state = status["state"].upper()
            self._client.set_terminated(self._ids[owner], state, int(status["time"] * 1000))
        self._folder.write("receipt", self._receipt | {"delivered": status["time"]})
        shutil.rmtree(self._folder.artifacts, ignore_errors=True)
        return True

    def _find_what_arrived(self) -> None:
        has_curves = self._description["level"] == "run"
        query = f"tags.`{layout.KEY}` = '{self._folder.key}'"
        for run in search_all(self._client, [self._experiment_id], query):
            owner = int(run.data.tags.get(layout.ISLAND, WHOLE_RUN))
            self._ids[owner] = run.info.run_id
            self._held[owner] = run.data.metrics
            if layout.ERROR in run.data.tags:
                self._client.delete_tag(run.info.run_id, layout.ERROR)
            for name in run.data.metrics.keys() - FINAL_METRICS if has_curves else ():
                history = self._client.get_metric_history(run.info.run_id, name)
                self._sent[owner, name] = max(point.step for point in history)

    def _open(self, *, reopen: bool) -> None:
        description = self._description
        # Written first, so that a run whose creation is never confirmed is looked for next time.
        self._folder.write("receipt", self._receipt)
        tags = {layout.LEVEL: description["level"]} | description.get("tags", {})
        if self._sweep_id:
            tags |= {layout.PARENT: self._sweep_id, layout.SWEEP: self._sweep_id}
        else:
            tags[layout.TOP] = "true"
        self._open_one(WHOLE_RUN, description["name"], tags, reopen)
        self._receipt["run_id"] = self._ids[WHOLE_RUN]
        self._folder.write("receipt", self._receipt)
        for island in range(len(description.get("island_params", []))):
            tags = {
                layout.LEVEL: "island",
                layout.ISLAND: str(island),
                layout.PARENT: self._ids[WHOLE_RUN],
            }
            self._open_one(island, f"island {island}", tags, reopen)
        self._is_open = True
        self._params_due = set(self._ids)

    def _open_one(self, owner: int, name: str, tags: dict[str, str], reopen: bool) -> None:
        if owner not in self._ids:
            tags |= {layout.KEY: self._folder.key, "mlflow.source.name": "islands"}
            started = int(self._description["created"] * 1000)
            run = self._client.create_run(self._experiment_id, started, tags, name[:200])
            self._ids[owner] = run.info.run_id
        elif reopen:
            self._client.update_run(self._ids[owner], "RUNNING")

    def _changed_limits(self, status: Plain) -> Plain:
        """Params cannot change, so the limits of a run that was extended are tags."""
        limits = {f"stop.{name}": value for name, value in status.get("stop", {}).items()}
        first = self._description["params"]
        return {
            f"islands.{key}": value
            for key, value in limits.items()
            if value != first[key] and not isinstance(first[key], str)
        }

    def _new_points(self, owner: int) -> list[Point]:
        points = []
        for point in self._curves.points.pop(owner, []):
            point = point._replace(name=layout.key_for(point.name))
            if point.step > self._sent.get((owner, point.name), -1):
                self._sent[owner, point.name] = point.step
                points.append(point)
        return points

    def _log(self, owner: int, points: list[Point], tags: Plain) -> None:
        params: Plain = {}
        if owner in self._params_due:
            self._params_due.remove(owner)
            own = self._description
            params = own["params"] if owner == WHOLE_RUN else own["island_params"][owner]
        metrics = [
            Metric(point.name, point.value, int(point.time * 1000), point.step)
            for point in points
            if point.value is not None and math.isfinite(point.value)
        ]
        if metrics or params or tags:
            self._client.log_batch(
                self._ids[owner],
                metrics,
                [Param(key, _text(value)) for key, value in layout.with_valid_keys(params).items()],
                [RunTag(key, _text(value)) for key, value in tags.items()],
                synchronous=True,
            )

    def _send_artifacts(self, status: Plain) -> None:
        """The status, or what stands in for it: the result so far, with its further `tables`."""
        result = status.get("result")
        with tempfile.TemporaryDirectory(dir=self._folder.path) as name:
            outbox = Path(name)
            if self._folder.artifacts.exists():
                shutil.copytree(self._folder.artifacts, outbox, dirs_exist_ok=True)
            for file, content in self._folder.read("description")["texts"].items():
                (outbox / file).write_text(content, encoding="utf-8")
            if result:
                _write_json(outbox / "result.json", {"id": self._ids[WHOLE_RUN]} | result)
            if self._description["level"] == "run":
                self._write_tables(outbox, status)
                if result:
                    _write_json(outbox / "best.json", _best(result))
            # One by one, so that a request that fails is the only one to be repeated.
            for path in filter(Path.is_file, sorted(outbox.rglob("*"))):
                inner = str(path.parent.relative_to(outbox)) if path.parent != outbox else None
                self._client.log_artifact(self._ids[WHOLE_RUN], str(path), inner)
            for owner, island in enumerate(result.get("islands", []) if result else []):
                _write_json(outbox / "best.json", _best(island))
                self._client.log_artifact(self._ids[owner], str(outbox / "best.json"))

    def _write_tables(self, outbox: Path, status: Plain) -> None:
        """A chunk at a time, so that memory does not grow with the run."""

        def writer_of(name: str) -> Any:
            return pq.ParquetWriter(outbox / f"{name}.parquet", SCHEMAS[name], use_dictionary=False)

        writers = {name: writer_of(name) for name in SCHEMAS.keys() - OPTIONAL}
        # The columns of these are known only when all their rows are.
        whole: dict[str, list[Columns]] = {}
        for chunk in chunks_of(self._folder.records, status):
            for name, table in chunk["tables"].items():
                if name in solutions.NAMES:
                    whole.setdefault(name, []).append(table)
                else:
                    writers[name] = writers.get(name) or writer_of(name)
                    writers[name].write_table(to_arrow(name, [table]))
        for writer in writers.values():
            writer.close()
        for name, parts in whole.items():
            path = outbox / f"{name}.parquet"
            pq.write_table(
                to_arrow(name, parts), path, use_dictionary=False, write_statistics=False
            )


def _summary(status: Plain, owner: int) -> tuple[Plain, Plain]:
    """The final metrics and tags of the run or of one island."""
    result = status.get("result")
    if owner != WHOLE_RUN:
        if not result:
            return {}, {}
        island = result["islands"][owner]
        figures = {name: island[name] for name in ("generations", "evaluations", "failures")}
        return figures, {layout.BEST: island["best"], layout.PROCESS: island["process"]}
    tags = status.get("tags", {}) | ({layout.ERROR: status["error"]} if "error" in status else {})
    if not result or "fingerprint" not in result:
        return status.get("metrics", {}), tags
    return {name: result[name] for name in FINAL_METRICS}, tags | {
        layout.BEST: result["best"],
        layout.STOP_REASON: result["stop_reason"],
        layout.FINGERPRINT: result["fingerprint"],
    }


def _best(result: Plain) -> Plain:
    return {name: result[name] for name in ("best", "best_value", "violation")}


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 3] + "..."


def _write_json(path: Path, content: Plain) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False), encoding="utf-8")
