"""Taking a checked config through to a recorded result."""

import dataclasses
import functools
import io
import time

from islands.api.callback import GuardedCallback
from islands.api.description import describe
from islands.api.life_cycle import LifeCycle, recording_faults
from islands.api.result import Result, Tables, summarise
from islands.api.unfinished import note_so_far
from islands.archipelago.archipelago import RunResult
from islands.archipelago.progress import Callback
from islands.archipelago.run_history import meets
from islands.archipelago.spec import RunSpec
from islands.config.run_config import RunConfig
from islands.core.types import Plain
from islands.errors import BadInput, RunFailed
from islands.runtime.executor import Watcher
from islands.runtime.run_loop import Completion, RunLoop
from islands.runtime.runtimes import Runtime, open_runtime
from islands.storage.folder import FINISHED, RUNNING, Folder
from islands.storage.recorder import Recorder
from islands.storage.tables import chunks_in, parts_of, read_table, to_frame

_FOR_PICTURES = ("islands.analysis.run_plots", "matplotlib.backends.backend_agg")


def execute(
    config: RunConfig,
    watcher: Watcher,
    folder: Folder | None = None,
    callback: Callback | None = None,
) -> Result:
    """Run a config, or go on with it in the folder of an earlier attempt."""
    guarded = None if callback is None else GuardedCallback(callback)
    config = dataclasses.replace(config, callback=guarded)
    started, life = time.monotonic(), LifeCycle([config], watcher, folder)
    with life.uploading():
        if not (finished := stored_result(life.folder, config, life)):
            recorder = Recorder(life.folder, describe(config), life.submit, keep=life.is_tracked)
            imports = _FOR_PICTURES if life.is_tracked else ()
            with (
                recording_faults(life.folder, recorder.report),
                open_runtime(config.runtime, life.works, watcher, imports) as runtime,
            ):
                summary = evolve(config, runtime, recorder, started)
            finished = summary, tables_of(recorder)
    if guarded is not None:
        guarded.raise_error(life.id)
    return Result.from_dict({"id": life.id} | finished[0], finished[1])


def stored_result(
    folder: Folder, config: RunConfig, life: LifeCycle
) -> tuple[Plain, Tables] | None:
    """The result of an earlier attempt that ran to the same stop."""
    status = folder.read("status")
    if status.get("state") != FINISHED or status["stop"] != vars(config.spec.stop):
        return None
    if status["result"]["stop_reason"] == "callback":
        return None
    if not folder.is_delivered():
        life.submit(folder)
    return status["result"], functools.partial(read_table, folder.records, status)


def evolve(
    config: RunConfig,
    runtime: Runtime,
    recorder: Recorder,
    started: float,
    share: int | None = None,
) -> Plain:
    """Evolve to the end, and record the result. A run with a `share` is part of a sweep."""
    spec, controls = config.spec, runtime.controls
    started -= recorder.saved["seconds"]
    placement = runtime.place(config.work, share)
    on_checkpoint = functools.partial(note_so_far, spec, recorder)
    completion = RunLoop(
        spec, placement, recorder, config.checkpoint, controls, on_checkpoint
    ).run()
    return record_result(spec, completion, recorder, started, None if share else controls.watcher)


def record_result(
    spec: RunSpec,
    completion: Completion,
    recorder: Recorder,
    started: float,
    watcher: Watcher | None,
) -> Plain:
    """Pictures are drawn only for a `watcher`, which a sweep's runs do not have."""
    ending = completion.ending
    if not ending.milestones:
        raise _nothing_found(ending)
    ending = ending._replace(reached=_reached(spec, ending, recorder))
    summary = summarise(spec, completion._replace(ending=ending), time.monotonic() - started)
    if watcher is not None and 0 < spec.kept_points < summary["evaluations"]:
        watcher.notice(
            f"After the first {spec.kept_points:,} evaluations, only improvements were kept in the "
            "points. Set evaluation.points=all to keep every one."
        )
    if recorder.is_kept:
        if watcher is not None:
            recorder.report(RUNNING)  # so that the curves are uploaded while the pictures are drawn
            _add_pictures(spec, recorder, ending, watcher)
        if "front" in summary:
            from islands.analysis.report import to_csv

            recorder.folder.add_artifact("front.csv", to_csv(summary["front"]).encode())
        if ending.best_note is not None:
            recorder.folder.add_artifact("best_output.txt", ending.best_note.encode())
        recorder.report(FINISHED, result=summary, stop=vars(spec.stop))
    return summary


def _reached(spec: RunSpec, ending: RunResult, recorder: Recorder) -> tuple[int, int] | None:
    """A resume may set a target that was met before it, and only the records know when."""
    target, sign = spec.stop.target, spec.sign
    best = ending.archive.best[0], sign * ending.milestones[-1].value
    if not (recorder.is_resumed and meets(best, target, sign)):
        return ending.reached
    return next(
        (int(part["generation"][row]), int(part["evaluations"][row]))
        for part in parts_of("improvements", recorder.chunks())
        for row, value in enumerate(part["value"])
        if meets((part["violation"][row], sign * value), target, sign)
    )


def _add_pictures(spec: RunSpec, recorder: Recorder, ending: RunResult, watcher: Watcher) -> None:
    from islands.analysis.run_plots import run_pictures

    history = parts_of("history", recorder.chunks())
    try:
        files = run_pictures(spec.problem, history, ending)
    except Exception as error:  # a user's `draw` must not cost the result
        watcher.notice(f"The pictures could not be drawn: {error!r}")
        return
    for name, content in files.items():
        recorder.folder.add_artifact(name, content)


def _nothing_found(ending: RunResult) -> Exception:
    if not ending.failures:
        return RunFailed("The time ran out before any evaluation had finished.")
    first = min(ending.failures, key=lambda failure: failure["kind"] == "not_finite")
    if refusal := first["message"].partition(f"{BadInput.__module__}.{BadInput.__name__}: ")[2]:
        return BadInput(refusal.rstrip())
    count = sum(status.evaluations for status in ending.statuses)
    which = "of the first generation" if ending.stop_reason == "failed" else f"of {count:,}"
    point, message = first["point"], first["message"].rstrip()
    return RunFailed(f"Every evaluation {which} failed. One was at {point}:\n{message}")


def tables_of(recorder: Recorder) -> Tables:
    """A finished run's tables. An untracked run's are held in memory, and its folder goes."""
    if recorder.is_kept:
        return functools.partial(
            read_table, recorder.folder.records, recorder.folder.read("status")
        )
    content = recorder.compressed()
    recorder.folder.remove()
    return lambda name: to_frame(name, chunks_in(io.BytesIO(content), len(content)))
