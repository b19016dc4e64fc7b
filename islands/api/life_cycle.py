"""What a run and a sweep have in common: the checks at the start, the status and the upload."""

import contextlib
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from islands.config.run_config import RunConfig
from islands.core.folders import can_write
from islands.errors import BadInput, Interrupted, RunFailed
from islands.runtime.executor import Watcher
from islands.runtime.runtimes import check_runnable
from islands.secrets import redacted
from islands.storage.folder import FAILED, KILLED, Folder
from islands.tracking.settings import Tracked, sqlite_path, store_uri
from islands.tracking.uploader import Uploader

PARTING_SECONDS = 2.0
"""How long an interrupted command waits for MLflow."""
BY_HAND = "That run's values are told by hand. Go on with islands.Optimizer.resume(ID), in Python."


class LifeCycle:
    def __init__(
        self,
        configs: Sequence[RunConfig],
        watcher: Watcher,
        folder: Folder | None,
        by_hand: bool = False,
    ) -> None:
        """`folder` is that of an earlier attempt. The configs share their runtime and store."""
        self.watcher, self.works = watcher, [config.work for config in configs]
        if not by_hand and any(work.spec.problem.is_by_hand for work in self.works):
            raise BadInput(BY_HAND)
        check_runnable(configs[0].runtime, self.works)
        for notice in dict.fromkeys(notice for config in configs for notice in config.notices):
            watcher.notice(notice)
        self.uploader = _uploader_for(configs[0])
        self.is_tracked = self.uploader is not None
        self.folder = folder or Folder.new()

    @property
    def id(self) -> str | None:
        return self.folder.public_id() if self.is_tracked else None

    def submit(self, folder: Folder) -> None:
        """Have a folder's news uploaded, without waiting for that."""
        if self.uploader is not None:
            self.uploader.submit(folder)

    def wait_for_upload(self, timeout: float | None) -> None:
        if self.uploader is None:
            return
        wanted = self.folder.read("description").get("experiment")
        if error := self.uploader.flush(timeout):
            self.watcher.notice(
                f"MLflow does not hold everything yet ({error}). The records are safe in "
                f"{self.folder.path.parent}; `islands sync` delivers them."
            )
        elif (used := self.folder.read("receipt").get("experiment", wanted)) != wanted:
            self.watcher.notice(f"The experiment {wanted} is deleted, so this is in {used}.")

    @contextlib.contextmanager
    def uploading(self) -> Iterator[None]:
        """However the work ends, wait for MLflow, and say how to go on if it is unfinished."""
        try:
            try:
                yield
            except Exception:
                self.wait_for_upload(None)
                raise
            self.wait_for_upload(None)
        except KeyboardInterrupt:
            self.wait_for_upload(PARTING_SECONDS)
            raise Interrupted(f"Interrupted. {self._how_to_resume()}", self._load) from None
        except OSError as error:
            raise RunFailed(f"{error}. What was saved is safe. {self._how_to_resume()}") from error

    def _load(self) -> Any:
        from islands.api.stored import InFolder

        return InFolder(self.folder).load()

    def _how_to_resume(self) -> str:
        return f"Continue with: islands resume {self.folder.public_id()[:8]}"


@contextlib.contextmanager
def recording_faults(folder: Folder, report: Callable[..., None]) -> Iterator[None]:
    """Mark work that ends in an exception as killed or failed, and release its folder."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        with contextlib.suppress(OSError):
            report(KILLED)
        raise
    except Exception as error:
        is_explained = isinstance(error, BadInput | RunFailed)
        cause = str(error) if is_explained else "".join(traceback.format_exception(error))
        with contextlib.suppress(OSError):
            if folder.path.exists():  # an untracked run has none before its first checkpoint
                report(FAILED, error=redacted(cause))
        raise
    finally:
        folder.release()


def _uploader_for(config: RunConfig) -> Uploader | None:
    if not isinstance(config.tracking, Tracked):
        return None
    uri = store_uri(config.tracking.uri)
    if (path := sqlite_path(uri)) and not (can_write(path) and can_write(path.parent)):
        raise BadInput(
            f"The store {path} cannot be written. Name another in tracking.uri, or use "
            "tracking=none."
        )
    return Uploader.to(uri)
