"""The bytes of a file or a pipe, decompressed, from the start as often as asked."""

from __future__ import annotations

import errno
import gzip
import io
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO

from tallybayes.data.files import limits
from tallybayes.data.files.file import File
from tallybayes.errors import DataError

_GZIP = b"\x1f\x8b"
_NO_SUCH_FILE = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EINVAL)


def byte_blocks(file: File) -> Iterator[tuple[bytes, float]]:
    """Yield blocks of the content, each with the share of the file read by its end."""
    try:
        with _open(file) as raw:
            size = raw.seek(0, io.SEEK_END)
            raw.seek(0)
            stream = gzip.GzipFile(fileobj=raw) if raw.read(2) == _GZIP else raw
            raw.seek(0)
            while block := stream.read(limits.CHUNK_BYTES):
                yield block, min(raw.tell() / max(size, 1), 1.0)
    except EOFError:
        raise DataError(f"{file} is cut off: its gzip data ends early") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise DataError(f"{file} is a damaged gzip file: {error}") from None
    except OSError as error:
        if error.errno in _NO_SUCH_FILE:
            raise _no_such_file(file) from None
        raise DataError(f"cannot read {file}: {error.strerror or error}") from None


def _no_such_file(file: File) -> DataError:
    return DataError(f"no such file: {file} (to classify one text, the call is predict_one)")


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
            if path.is_dir():
                raise DataError(f"{file} is a folder, not a file")
            if path.is_file():
                return path.open("rb")
        spool = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as `file`)
        weakref.finalize(file, spool.close)
        with nullcontext(sys.stdin.buffer) if file.path == "-" else path.open("rb") as pipe:
            shutil.copyfileobj(pipe, spool)
        file._spool.append(spool)
    return io.BufferedReader(_Cursor(file._spool[0]))


class _Cursor(io.RawIOBase):
    """A position of its own in a shared file, so that passes over a pipe may overlap."""

    def __init__(self, shared: IO[bytes]) -> None:
        self._shared = shared
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._shared.seek(self._position)
        self._position = self._shared.seek(offset, whence)
        return self._position

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        self._shared.seek(self._position)
        data = self._shared.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
