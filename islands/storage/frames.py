"""Plain data as checksummed frames of bytes, with no pickle. docs/recovery.md gives the layout."""

import io
import json
import struct
import zlib
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from islands.core.tagging import from_tag, tagged
from islands.core.types import Plain

_HEADER = struct.Struct("<4sIQQQ")
_MAGIC = b"ISLE"
_CODEC = pa.Codec("zstd", compression_level=-5)


class Damaged(OSError):
    """A frame is cut short, or is not what was written."""


def encode(data: Plain) -> bytes:
    arrays: list[Any] = []
    size = 0

    def stand_in(value: Any) -> Any:
        nonlocal size
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "biufc":
            raise TypeError(f"A state holds numbers, text and arrays, not {type(value).__name__}.")
        arrays.append(np.ascontiguousarray(value).reshape(-1).data)
        size += value.nbytes
        return {"__array__": [value.dtype.str, value.shape, size - value.nbytes]}

    text = json.dumps(tagged(data), default=stand_in, separators=(",", ":")).encode()
    body = _CODEC.compress(b"".join([text, *arrays]), asbytes=True)
    checksum = zlib.crc32(body, zlib.crc32(struct.pack("<QQ", len(text), size)))
    return b"".join([_HEADER.pack(_MAGIC, checksum, len(text), size, len(body)), body])


def decode(frame: bytes) -> Plain:
    return read(io.BytesIO(frame))


def read(file: BinaryIO) -> Plain:
    """The frame at the file's position."""
    start = file.tell()
    available = file.seek(0, 2) - start - _HEADER.size
    file.seek(start)
    header = file.read(_HEADER.size).ljust(_HEADER.size)
    magic, checksum, text_size, arrays_size, body_size = _HEADER.unpack(header)
    body = file.read(body_size) if magic == _MAGIC and body_size <= available else None
    if body is None or zlib.crc32(body, zlib.crc32(header[8:24])) != checksum:
        raise Damaged(f"{file.name} is damaged at byte {start}")
    content = _CODEC.decompress(body, text_size + arrays_size, asbytes=True)

    def restore(mapping: Plain) -> Any:
        if "__array__" not in mapping:
            return from_tag(mapping)
        dtype, shape, place = mapping["__array__"]
        flat = np.frombuffer(content, dtype, int(np.prod(shape)), text_size + place)
        return flat.reshape(shape).copy()

    data: Plain = json.loads(content[:text_size], object_hook=restore)
    return data
