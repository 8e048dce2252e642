"""X as a stream of tables, whether it lies in memory or in files."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

from .files import File, Wanted, chunks, read
from .memory import to_table
from .table import Origin, Table

# Files that take no more memory than this are kept for a second reading.
KEPT_BYTES = 64 << 20

# Told the share of the input that has been read, after each table of a file.
progress: ContextVar[Callable[[float], None] | None] = ContextVar("progress", default=None)


def _files(data: Any) -> list[File]:
    """The files that X names. In a list, strings are documents, so paths must be spelt out."""
    if isinstance(data, str | os.PathLike | File):
        data = [data]
    elif not (isinstance(data, list | tuple) and data and isinstance(data[0], os.PathLike | File)):
        return []
    return [file if isinstance(file, File) else read(file) for file in data]


class Source:
    """Iterating gives the tables, as often as needed."""

    def __init__(self, data: Any, wanted: Callable[[], Wanted]) -> None:
        self.files = _files(data)
        # Asked only for files, and only once, so that every reading finds the same header.
        self._wanted = wanted() if self.files else Wanted()
        self._origins = [Origin(decimal=file.decimal) for file in self.files]
        self._kept = None if self.files else [to_table(data)]

    def __iter__(self) -> Iterator[Table]:
        return self._read() if self._kept is None else iter(self._kept)

    def _read(self) -> Iterator[Table]:
        kept: list[Table] = []
        size = 0.0
        for number, (file, origin) in enumerate(zip(self.files, self._origins, strict=True)):
            for chunk in chunks(file, self._wanted):
                frame = chunk.frame
                origin.separator, origin.untyped = chunk.separator, True
                table = Table(frame.columns, frame.height, frame.to_series, named=chunk.named)
                table.locate, table.origin = chunk.locate, origin
                table.done = (number + chunk.done) / len(self.files)
                # Each cell has a view of 16 bytes, in Polars and again in our Strings.
                size += frame.estimated_size() + 32 * frame.height * frame.width
                kept = [*kept, table] if size <= KEPT_BYTES else []
                yield table
                if report := progress.get():
                    report(table.done)
        self._kept = kept or None
