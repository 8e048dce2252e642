"""A path, with the options that say how to read it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from typing import IO

from tallybayes.errors import DataError


@dataclass(frozen=True)
class File:
    """A file to read. An option left as None is worked out from the content."""

    path: str
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    sheet: str | int | None = None
    dates: str | None = None
    # A pipe can be read only once, so its copy is kept here for later passes.
    _spool: list[IO[bytes]] = field(default_factory=list, init=False, repr=False, compare=False)

    @property
    def extension(self) -> str:
        """In lower case, and not that of the compression: ".csv" for A.CSV.gz."""
        match = re.search(r"(\.\w+?)(?:\.gz|\.zstd?)?\Z", self.path[-40:].lower())
        return match[1] if match else ""

    def __str__(self) -> str:
        """The file's name in a message: one short, printable line."""
        if self.path == "-":
            return "standard input"
        name = self.path if len(self.path) <= 200 else f"{self.path[:60]}...{self.path[-60:]}"
        return name if name.isprintable() and name.strip() else repr(name)


def read(
    path: str | os.PathLike[str],
    *,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    dates: str | None = None,
) -> File:
    """Name a file together with its options, for use wherever a path is accepted.

    Nothing is opened until the rows are needed. Options left out are worked out from the content.

    Args:
        path: A file, a folder of documents, or "-" for standard input.
        separator: The character between cells, or "tab". A space means any run of spaces.
        decimal: The decimal mark, "." or ",".
        encoding: A Python codec name, such as "utf-8" or "cp1252".
        header: Whether the table starts with a row of column names.
        sheet: The sheet of a workbook, by its name or its number from 1.
        dates: How to read 01/02/2024: "day-first" or "month-first".
    """
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"a path must be a string or a Path, not {type(path).__name__}")
    if separator in ("\\t", "tab"):
        separator = "\t"
    if separator is not None and (
        not isinstance(separator, str) or len(separator) != 1 or separator in '"\r\n'
    ):
        raise DataError(
            "the separator must be 'tab' or one character other than a quote or a line break, "
            f"not {separator!r}"
        )
    if decimal not in (None, ".", ","):
        raise DataError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    if dates not in (None, "day-first", "month-first"):
        raise DataError(f"dates must be 'day-first' or 'month-first', not {dates!r}")
    if header is not None and not isinstance(header, bool):
        raise DataError(f"header must be True, False or None, not {header!r}")
    if isinstance(sheet, bool) or not isinstance(sheet, str | int | None):
        raise DataError(f"the sheet must be a name or a number, not {sheet!r}")
    if encoding is not None:
        try:
            "a".encode(encoding)
        except (LookupError, TypeError, ValueError):
            raise DataError(
                f"unknown encoding {encoding!r}; use a name such as 'utf-8' or 'cp1252'"
            ) from None
    return File(os.fsdecode(path), separator, decimal, encoding, header, sheet, dates)
