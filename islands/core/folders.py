"""Where to write when the usual place cannot be written."""

import os
import stat
import tempfile
from pathlib import Path


def can_write(path: Path) -> bool:
    """Whether a file or folder can be changed or, if it is missing, made."""
    existing = next(place for place in (path, *path.parents) if place.exists())
    return os.access(existing, os.W_OK)


def private_temporary_path() -> Path:
    return Path(tempfile.gettempdir(), f"islands-user-{os.getuid()}")


def private_temporary_folder() -> Path:
    """A folder that lasts between commands. Raises `OSError` if another user could write to it."""
    folder = private_temporary_path()
    folder.mkdir(mode=0o700, exist_ok=True)
    facts = folder.lstat()
    if facts.st_uid != os.getuid() or not stat.S_ISDIR(facts.st_mode) or facts.st_mode & 0o022:
        raise PermissionError(f"{folder} is not this user's alone")
    return folder
