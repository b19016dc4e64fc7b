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
from islands.archipelago.archipelago import Ending
from islands.archipelago.ledger import meets
from islands.archipelago.model import Model
from islands.config.run_config import RunConfig
from islands.core.folders import can_write
from islands.core.types import Plain
from islands.errors import BadInput, Interrupted, RunFailed
from islands.runtime.conductor import Conductor
from islands.runtime.faults import interruptions
from islands.runtime.runtimes import Runtime, check_runnable, open_runtime
from islands.runtime.stage import Surroundings, Watcher
from islands.secrets import redacted
from islands.storage.folder import FAILED, FINISHED, KILLED, Folder
from islands.storage.recorder import Recorder
from islands.storage.tables import chunks_in, parts_of, read_table, to_frame
from islands.tracking.courier import Courier
from islands.tracking.settings import Tracked, sqlite_path, store_uri

PARTING_SECONDS = 2.0
"""How long an interrupted command waits for MLflow."""
_FOR_PICTURES = ("islands.analysis.run_plots", "matplotlib.backends.backend_agg")


def courier_for(config: RunConfig) -> Courier | None:
    if not isinstance(config.tracking, Tracked):
        return None
    uri = store_uri(config.tracking.uri)
    if (path := sqlite_path(uri)) and not (can_write(path) and can_write(path.parent)):
        raise BadInput(
            f"The store {path} cannot be written. Name another in tracking.uri, or use "
            "tracking=none."
        )
    return Courier.to(uri)


def execute(config: RunConfig, watcher: Watcher, folder: Folder | None = None) -> Result:
    """Run a config, or go on with it in the folder of an earlier attempt."""
    started = time.monotonic()
    check_runnable(config.runtime, [config.work])
    for notice in config.notices:
        watcher.notice(notice)
    courier = courier_for(config)
    folder, announce = folder or Folder.new(), courier.post if courier else None
    with delivering(folder, courier, watcher):
        if summary := result_if_complete(folder, config, announce):
            tables: Tables = functools.partial(read_table, folder.records, folder.read("status"))
        else:
            recorder = Recorder(folder, describe(config), announce, keep=courier is not None)
            with recording_faults(recorder), interruptions() as interrupted:
                surroundings = Surroundings(watcher, interrupted)
                imports = _FOR_PICTURES if courier else ()
                with open_runtime(config.runtime, [config.work], surroundings, imports) as runtime:
                    summary = perform(config, runtime, recorder, surroundings, started)
            tables = tables_of(recorder)
    known_as = folder.public_id() if courier else None
    return Result.from_dict({"id": known_as} | summary, tables)


def result_if_complete(
    folder: Folder, config: RunConfig, announce: Callable[[Folder], None] | None
) -> Plain | None:
    """The result of an earlier attempt that ran to the same stop."""

    status = folder.read("status")
    if status.get("state") != FINISHED or status["stop"] != vars(config.model.stop):
        return None
    if announce is not None and not folder.is_delivered():
        announce(folder)
    result: Plain = status["result"]
    return result


def perform(
    config: RunConfig,
    runtime: Runtime,
    recorder: Recorder,
    surroundings: Surroundings,
    started: float,
    share: int | None = None,
) -> Plain:
    """Evolve to the end, and record the result. A run with a `share` is part of a sweep."""
    model = config.model
    earlier_seconds = recorder.saved["seconds"]
    placement = runtime.place(config.work, surroundings, share)

    def note_so_far() -> None:
        with contextlib.suppress(Exception):  # a user's class must not cost the run here
            if found := so_far(model, recorder.saved):
                recorder.note_so_far(found)

    conductor = Conductor(model, placement, recorder, config.checkpoint, surroundings, note_so_far)
    outcome = conductor.conduct()
    ending = outcome.ending
    if not ending.milestones:
        raise _nothing_found(ending)
    outcome = outcome._replace(ending=ending._replace(reached=_reached(model, ending, recorder)))
    summary = summarise(model, outcome, earlier_seconds + time.monotonic() - started)
    if recorder.is_kept:
        if share is None:
            _add_pictures(config, recorder, ending, surroundings.watcher)
        if "front" in summary:
            from islands.analysis.report import to_csv

            recorder.folder.add_artifact("front.csv", to_csv(summary["front"]).encode())
        if ending.best_note is not None:
            recorder.folder.add_artifact("best_output.txt", ending.best_note.encode())
        recorder.report(FINISHED, result=summary, stop=vars(model.stop))
    return summary


def _reached(model: Model, ending: Ending, recorder: Recorder) -> tuple[int, int] | None:
    """A resume may set a target that was met before it, and only the records know when."""
    target, sign = model.stop.target, model.problem.sign
    best = ending.violation, sign * ending.milestones[-1].value
    if not (recorder.is_resumed and meets(best, target, sign)):
        return ending.reached
    return next(
        (int(part["generation"][row]), int(part["evaluations"][row]))
        for part in parts_of("improvements", recorder.chunks())
        for row, value in enumerate(part["value"])
        if meets((part["violation"][row], sign * value), target, sign)
    )


def _add_pictures(config: RunConfig, recorder: Recorder, ending: Ending, watcher: Watcher) -> None:
    from islands.analysis.run_plots import run_pictures

    history = parts_of("history", recorder.chunks())
    try:
        files = run_pictures(config.model.problem, history, ending)
    except Exception as error:  # a user's `draw` must not cost the result
        watcher.notice(f"The pictures could not be drawn: {error!r}")
        return
    for name, content in files.items():
        recorder.folder.add_artifact(name, content)


def _nothing_found(ending: Ending) -> Exception:
    if not ending.failures:
        return RunFailed("The time ran out before any evaluation had finished.")
    first = min(ending.failures, key=lambda failure: failure["kind"] == "not_finite")
    if refusal := first["message"].partition(f"{BadInput.__module__}.{BadInput.__name__}: ")[2]:
        return BadInput(refusal.rstrip())
    count = sum(standing.evaluations for standing in ending.standings)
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
def delivering(folder: Folder, courier: Courier | None, watcher: Watcher) -> Iterator[None]:
    """However the work ends, wait for MLflow, and say how to go on if it is unfinished."""

    def flush(timeout: float | None) -> None:
        if courier is not None and (error := courier.flush(timeout)):
            watcher.notice(
                f"MLflow does not hold everything yet ({error}). The records are safe in "
                f"{folder.path.parent}; `islands sync` delivers them."
            )
        elif courier is not None:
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
