from islands.archipelago.progress import Callback, Progress
from islands.errors import BadInput


class GuardedCallback:
    """An exception in the user's callback stops the run, and is raised once the result is safe."""

    def __init__(self, callback: Callback) -> None:
        if not callable(callback):
            raise BadInput(f"callback must be a function of the progress, not {callback!r:.80}.")
        self._callback = callback
        self._error: Exception | None = None

    def __call__(self, progress: Progress) -> bool:
        try:
            return bool(self._callback(progress))
        except StopIteration:  # scipy's way to stop
            return True
        except Exception as error:
            self._error = error
            return True

    def raise_error(self, id: str | None) -> None:
        if self._error is not None:
            if id is not None:
                self._error.add_note(f"The run is saved. Go on with islands.resume({id[:8]!r}).")
            raise self._error
