from pathlib import Path

from bs4 import UnicodeDammit

from islands.errors import BadInput

LARGEST_FILE = 2**30


def refuse_if_large(path: Path, size: int, limit: int = LARGEST_FILE) -> None:
    if size > limit:
        raise BadInput(f"{path} holds {size:,} bytes; the limit is {limit:,}.")


def read_text(path: Path, limit: int = LARGEST_FILE) -> str:
    """A user's file, with its line ends as newlines."""
    try:
        refuse_if_large(path, path.stat().st_size, limit)
        content = path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")
