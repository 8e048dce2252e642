"""The model file: a fixed head, JSON, then the arrays that the JSON points to."""

from __future__ import annotations

import json
import math
import os
import secrets
import shutil
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np

from .aliases import State
from .errors import DataError

MAGIC = b"\x89tallybayes\n"
VERSION = 1
# The magic, the version, the size of the file, the size of the JSON, and a CRC-32 of all the rest.
HEAD = struct.Struct("<12sIQQI4x")
DTYPES = {name: np.dtype(name) for name in ("<f8", "<f4", "<i8", "<i4", "<u2", "|u1")}
# A class key is never empty, so no dict of users' names has this key.
ARRAY = ""

Restored = TypeVar("Restored")


def encode(state: State) -> list[bytes | memoryview]:
    """The pieces of a file, in order."""
    arrays: list[bytes | memoryview] = []
    size = 0

    def place(array: Any) -> State:
        nonlocal size
        entry = {ARRAY: [DTYPES[array.dtype.str].str, array.shape, size]}
        arrays.append(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        arrays.append(bytes(-array.nbytes % 8))
        size += array.nbytes + len(arrays[-1])
        return entry

    text = json.dumps(state, default=place, separators=(",", ":"), allow_nan=False).encode()
    text += b" " * (-len(text) % 8)
    checksum = zlib.crc32(text)
    for piece in arrays:
        checksum = zlib.crc32(piece, checksum)
    head = HEAD.pack(MAGIC, VERSION, HEAD.size + len(text) + size, len(text), checksum)
    return [head, text, *arrays]


def _check_head(head: bytes, size: int, name: str) -> tuple[int, int]:
    if not head:
        raise DataError(f"{name} is empty, so it is not a tallybayes model")
    if not MAGIC.startswith(head[: len(MAGIC)]):
        raise DataError(f"{name} is not a tallybayes model")
    if len(head) < HEAD.size:
        raise DataError(f"{name} is cut off: it has only {size} bytes")
    _, version, whole, text_size, checksum = HEAD.unpack(head)
    if version > VERSION:
        raise DataError(
            f"{name} was written by a newer tallybayes (format {version}; this one reads up to "
            f"{VERSION}): upgrade to open it"
        )
    if size < whole:
        raise DataError(f"{name} is cut off: it has {size:,} of its {whole:,} bytes")
    if size > whole or head != HEAD.pack(MAGIC, VERSION, whole, text_size, checksum):
        raise DataError(f"{name} is damaged: its head does not fit the file")
    return text_size, checksum


def decode(data: bytes, name: str, restore: Callable[[State], Restored]) -> Restored:
    """What `restore` makes of a file's state. Any complaint of its means a damaged file."""
    text_size, checksum = _check_head(data[: HEAD.size], len(data), name)
    body = memoryview(data)[HEAD.size :]
    if zlib.crc32(body) != checksum:
        raise DataError(f"{name} is damaged: its checksum is wrong")

    def array(entry: dict[str, Any]) -> Any:
        if ARRAY not in entry:
            return entry
        dtype, shape, offset = entry[ARRAY]
        if min([offset, *shape]) < 0 or offset % 8 or text_size % 8:
            raise ValueError("expected an array's place")
        flat = np.frombuffer(body[text_size:], DTYPES[dtype], math.prod(shape), offset)
        return flat.reshape(shape)

    try:
        return restore(json.loads(bytes(body[:text_size]), object_hook=array))
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as e:
        raise DataError(f"{name} is damaged: its contents are not a model ({e!s:.80})") from None


def read(path: str | os.PathLike[str], restore: Callable[[State], Restored]) -> Restored:
    name = repr(os.fspath(path))
    try:
        with Path(path).open("rb") as file:
            # A large foreign file is refused without reading it all.
            head = file.peek(HEAD.size)[: len(MAGIC)]
            data = file.read() if head == MAGIC else head
    except OSError as error:
        raise DataError(f"cannot open the model {name}: {error.strerror}") from error
    return decode(data, name, restore)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole and on the disk."""
    if Path(path).exists() and not Path(path).is_file():
        with Path(path).open("wb") as device:
            yield device
        return
    target = Path(path).resolve()
    scratch = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")
    try:
        with scratch.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, scratch)
            yield file
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(target)
    except OSError as error:
        if error.filename in (None, str(scratch)):
            error.filename, error.filename2 = os.fspath(path), None
        raise
    finally:
        scratch.unlink(missing_ok=True)
