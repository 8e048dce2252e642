"""The bytes of a file or a pipe, decompressed, from the start as often as asked."""

from __future__ import annotations

import errno
import gzip
import io
import shutil
import sys
import tempfile
import threading
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO

from tallybayes.data.files import faults, limits
from tallybayes.data.files.file import File
from tallybayes.errors import DataError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_GZIP = b"\x1f\x8b"
# The second is a skippable frame, with which pzstd starts.
_ZSTD = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")
# More than a decompressor reads ahead of what it has given out.
_READ_AHEAD = 256 << 10
_NO_SUCH_FILE = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EINVAL)


def byte_blocks(file: File) -> Iterator[tuple[bytes, float]]:
    """Yield blocks of the content, each with the share of the file read by its end."""
    with opened(file) as raw:
        magic = raw.read(4)
        size = max(raw.seek(0, io.SEEK_END), 1)
        raw.seek(0)
        blocks: Iterator[bytes] = iter(lambda: raw.read(limits.CHUNK_BYTES), b"")
        if kind := "gzip" if magic.startswith(_GZIP) else "zstd" if magic in _ZSTD else None:
            # Unpacking is far quicker than parsing, so a start that swells is followed up first.
            for count, _ in enumerate(_unpacked(file, raw, kind), 1):
                if count * limits.CHUNK_BYTES < limits.MAX_INFLATION * (raw.tell() - _READ_AHEAD):
                    break
            blocks = _unpacked(file, raw, kind)
        for block in blocks:
            yield block, min(raw.tell() / size, 1.0)


def _unpacked(file: File, raw: IO[bytes], kind: str) -> Iterator[bytes]:
    raw.seek(0)
    size = 0
    try:
        with gzip.GzipFile(fileobj=raw) if kind == "gzip" else zstd.ZstdFile(raw) as stream:
            while block := stream.read(limits.CHUNK_BYTES):
                size += len(block)
                if limits.is_bomb(raw.tell(), size):
                    raise faults.bomb(file)
                yield block
    except EOFError:
        raise DataError(f"{file} is cut off: its {kind} data ends early") from None
    except (gzip.BadGzipFile, zlib.error, zstd.ZstdError) as error:
        raise faults.damaged(file, kind, error) from None


@contextmanager
def opened(file: File) -> Iterator[IO[bytes]]:
    """The bytes as they are stored. A failure to read them is a DataError."""
    try:
        with _open(file) as raw:
            yield raw
    except OSError as error:
        if error.errno in _NO_SUCH_FILE:
            raise _no_such_file(file) from None
        raise DataError(f"cannot read {file}: {error.strerror or error}") from None


@contextmanager
def on_disk(file: File) -> Iterator[IO[bytes]]:
    """Like `opened`, but a real file, which a library can map instead of loading it."""
    with opened(file) as raw:
        yield file._spool[0] if file._spool else raw


def _no_such_file(file: File) -> DataError:
    return DataError(
        f"no such file: {file} (a string is a path; texts go in a list, or one to predict_one)"
    )


def _open(file: File) -> IO[bytes]:
    if not file._spool:
        path = Path(file.path)
        if file.path != "-":
            try:
                path.stat()
            except ValueError:  # A NUL or a lone surrogate, which no path can hold.
                raise _no_such_file(file) from None
            if not file.path:
                raise _no_such_file(file)
            if path.is_file():
                return path.open("rb")
        spool = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as `file`)
        weakref.finalize(file, spool.close)
        with nullcontext(sys.stdin.buffer) if file.path == "-" else path.open("rb") as pipe:
            shutil.copyfileobj(pipe, spool)
        spool.flush()
        file._spool.append(spool)
    return io.BufferedReader(_Cursor(file._spool[0]))


class _Cursor(io.RawIOBase):
    """A position of its own in a shared file, so that passes over a pipe may overlap."""

    # Each pass reads ahead in a thread of its own.
    _lock = threading.Lock()

    def __init__(self, shared: IO[bytes]) -> None:
        self._shared = shared
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with self._lock:
            self._shared.seek(self._position)
            self._position = self._shared.seek(offset, whence)
        return self._position

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        with self._lock:
            self._shared.seek(self._position)
            data = self._shared.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
