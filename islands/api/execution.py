"""Taking a checked config through to a recorded result."""

import contextlib
import functools
import io
import time
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from islands.api.description import describe
from islands.api.result import Result, Tables, summarise
from islands.api.unfinished import so_far
from islands.archipelago.archipelago import RunResult
from islands.archipelago.run_history import meets
from islands.archipelago.spec import RunSpec
from islands.config.run_config import RunConfig
from islands.core.folders import can_write
from islands.core.types import Plain
from islands.errors import BadInput, Interrupted, RunFailed
from islands.runtime.executor import Controls, Watcher
from islands.runtime.faults import interruptions
from islands.runtime.run_loop import RunLoop
from islands.runtime.runtimes import Runtime, check_runnable, open_runtime
from islands.secrets import redacted
from islands.storage.folder import FAILED, FINISHED, KILLED, Folder
from islands.storage.recorder import Recorder
from islands.storage.tables import chunks_in, parts_of, read_table, to_frame
from islands.tracking.settings import Tracked, sqlite_path, store_uri
from islands.tracking.uploader import Uploader

PARTING_SECONDS = 2.0
"""How long an interrupted command waits for MLflow."""
_FOR_PICTURES = ("islands.analysis.run_plots", "matplotlib.backends.backend_agg")


def uploader_for(config: RunConfig) -> Uploader | None:
    if not isinstance(config.tracking, Tracked):
        return None
    uri = store_uri(config.tracking.uri)
    if (path := sqlite_path(uri)) and not (can_write(path) and can_write(path.parent)):
        raise BadInput(
            f"The store {path} cannot be written. Name another in tracking.uri, or use "
            "tracking=none."
        )
    return Uploader.to(uri)


def execute(config: RunConfig, watcher: Watcher, folder: Folder | None = None) -> Result:
    """Run a config, or go on with it in the folder of an earlier attempt."""
    started = time.monotonic()
    check_runnable(config.runtime, [config.work])
    for notice in config.notices:
        watcher.notice(notice)
    uploader = uploader_for(config)
    folder, submit = folder or Folder.new(), uploader.submit if uploader else None
    with delivering(folder, uploader, watcher):
        if summary := result_if_complete(folder, config, submit):
            tables: Tables = functools.partial(read_table, folder.records, folder.read("status"))
        else:
            recorder = Recorder(folder, describe(config), submit, keep=uploader is not None)
            with recording_faults(recorder), interruptions() as interrupted:
                controls = Controls(watcher, interrupted)
                imports = _FOR_PICTURES if uploader else ()
                with open_runtime(config.runtime, [config.work], controls, imports) as runtime:
                    summary = evolve(config, runtime, recorder, controls, started)
            tables = tables_of(recorder)
    known_as = folder.public_id() if uploader else None
    return Result.from_dict({"id": known_as} | summary, tables)


def result_if_complete(
    folder: Folder, config: RunConfig, submit: Callable[[Folder], None] | None
) -> Plain | None:
    """The result of an earlier attempt that ran to the same stop."""

    status = folder.read("status")
    if status.get("state") != FINISHED or status["stop"] != vars(config.spec.stop):
        return None
    if submit is not None and not folder.is_delivered():
        submit(folder)
    result: Plain = status["result"]
    return result


def evolve(
    config: RunConfig,
    runtime: Runtime,
    recorder: Recorder,
    controls: Controls,
    started: float,
    share: int | None = None,
) -> Plain:
    """Evolve to the end, and record the result. A run with a `share` is part of a sweep."""
    spec = config.spec
    earlier_seconds = recorder.saved["seconds"]
    placement = runtime.place(config.work, controls, share)

    def note_so_far() -> None:
        with contextlib.suppress(Exception):  # a user's class must not cost the run here
            if found := so_far(spec, recorder.saved):
                recorder.note_so_far(found)

    run_loop = RunLoop(spec, placement, recorder, config.checkpoint, controls, note_so_far)
    completion = run_loop.run()
    ending = completion.ending
    if not ending.milestones:
        raise _nothing_found(ending)
    completion = completion._replace(
        ending=ending._replace(reached=_reached(spec, ending, recorder))
    )
    summary = summarise(spec, completion, earlier_seconds + time.monotonic() - started)
    if recorder.is_kept:
        if share is None:
            _add_pictures(config, recorder, ending, controls.watcher)
        if "front" in summary:
            from islands.analysis.report import to_csv

            recorder.folder.add_artifact("front.csv", to_csv(summary["front"]).encode())
        if ending.best_note is not None:
            recorder.folder.add_artifact("best_output.txt", ending.best_note.encode())
        recorder.report(FINISHED, result=summary, stop=vars(spec.stop))
    return summary


def _reached(spec: RunSpec, ending: RunResult, recorder: Recorder) -> tuple[int, int] | None:
    """A resume may set a target that was met before it, and only the records know when."""
    target, sign = spec.stop.target, spec.problem.sign
    best = ending.violation, sign * ending.milestones[-1].value
    if not (recorder.is_resumed and meets(best, target, sign)):
        return ending.reached
    return next(
        (int(part["generation"][row]), int(part["evaluations"][row]))
        for part in parts_of("improvements", recorder.chunks())
        for row, value in enumerate(part["value"])
        if meets((part["violation"][row], sign * value), target, sign)
    )


def _add_pictures(
    config: RunConfig, recorder: Recorder, ending: RunResult, watcher: Watcher
) -> None:
    from islands.analysis.run_plots import run_pictures

    history = parts_of("history", recorder.chunks())
    try:
        files = run_pictures(config.spec.problem, history, ending)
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


@contextlib.contextmanager
def recording_faults(recorder: Recorder) -> Iterator[None]:
    """Mark a run that ends in an exception as killed or failed."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        with contextlib.suppress(OSError):
            recorder.report(KILLED)
        raise
    except Exception as error:
        if recorder.is_kept or "state" in recorder.saved:
            with contextlib.suppress(OSError):
                recorder.report(FAILED, error=cause_of(error))
        raise
    finally:
        recorder.folder.release()


def cause_of(error: Exception) -> str:
    is_explained = isinstance(error, BadInput | RunFailed)
    return str(error) if is_explained else redacted("".join(traceback.format_exception(error)))


@contextlib.contextmanager
def delivering(folder: Folder, uploader: Uploader | None, watcher: Watcher) -> Iterator[None]:
    """However the work ends, wait for MLflow, and say how to go on if it is unfinished."""

    def flush(timeout: float | None) -> None:
        if uploader is not None and (error := uploader.flush(timeout)):
            watcher.notice(
                f"MLflow does not hold everything yet ({error}). The records are safe in "
                f"{folder.path.parent}; `islands sync` delivers them."
            )
        elif uploader is not None:
            wanted = folder.read("description").get("experiment")
            if (used := folder.read("receipt").get("experiment", wanted)) != wanted:
                watcher.notice(f"The experiment {wanted} is deleted, so this is in {used}.")

    def load() -> Any:
        from islands.api.stored import InFolder

        return InFolder(folder).load()

    def how_to_resume() -> str:
        return f"Continue with: islands resume {folder.public_id()[:8]}"

    try:
        try:
            yield
        except Exception:
            flush(None)
            raise
        flush(None)
    except KeyboardInterrupt:
        flush(PARTING_SECONDS)
        raise Interrupted(f"Interrupted. {how_to_resume()}", load) from None
    except OSError as error:
        raise RunFailed(f"{error}. What was saved is safe. {how_to_resume()}") from error


def tables_of(recorder: Recorder) -> Tables:
    """A finished run's tables. An untracked run's are held in memory, and its folder goes."""
    if recorder.is_kept:
        return functools.partial(
            read_table, recorder.folder.records, recorder.folder.read("status")
        )
    content = recorder.compressed()
    recorder.folder.remove()
    return lambda name: to_frame(name, chunks_in(io.BytesIO(content), len(content)))
