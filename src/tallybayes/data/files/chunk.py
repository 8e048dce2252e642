"""What a file reader is asked for, and what it hands back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Wanted:
    """What the caller knows of a file before it is opened."""

    # Columns that the caller will look for. They help to tell the header from titles and data.
    names: tuple[str, ...] = ()
    # Columns known to hold numbers. A reader may parse them itself, where no cell is in doubt.
    numbers: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Chunk:
    """Some rows of a file. Cells are strings as written, unless the format has types."""

    frame: pl.DataFrame
    # False when the file has no header, and the names are column_1, column_2, ...
    named: bool
    # Says where a row of `frame` is, such as "line 12 of train.csv". Only errors call it.
    locate: Callable[[int], str]
    # The share of the file read so far, from 0 to 1.
    done: float
    separator: str | None = None
