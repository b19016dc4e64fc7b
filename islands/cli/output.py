"""The command's output streams. Nothing that happens to them may cost a run."""

import contextlib
import errno
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, TextIO, cast


class _Lasting:
    """A stream that outlives its reader, as in `islands run | head`, and takes any character."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __reduce__(self) -> tuple[Any, ...]:
        """An objective may hold the stream. On a worker it gets that process's own."""
        return getattr, (sys, "stdout" if self is sys.stdout else "stderr")

    def write(self, text: str) -> int:
        encoding = self._stream.encoding or "utf-8"
        self._do(self._stream.write, text.encode(encoding, "backslashreplace").decode(encoding))
        return len(text)

    def flush(self) -> None:
        self._do(self._stream.flush)

    def _do(self, method: Callable[..., object], *arguments: str) -> None:
        try:
            method(*arguments)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EIO):  # the second is a closed terminal
                raise
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())


@contextlib.contextmanager
def lasting_output() -> Iterator[None]:
    out, err = (cast(TextIO, _Lasting(stream)) for stream in (sys.stdout, sys.stderr))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            yield
        finally:
            out.flush()


@contextlib.contextmanager
def stdout_kept_for_json() -> Iterator[TextIO]:
    """Send all that anything else prints, the user's objective included, to stderr."""
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w") as original, contextlib.redirect_stdout(sys.stderr):
        os.dup2(2, 1)
        kept = _Lasting(original)
        try:
            yield cast(TextIO, kept)
        finally:
            sys.stdout.flush()
            kept.flush()
            os.dup2(original.fileno(), 1)
