"""Stream fastText's format: a document on each line, with its class as `__label__spam`."""

from __future__ import annotations

from collections.abc import Iterator

import polars as pl

from tallybayes.data.files import limits
from tallybayes.data.files.chunk import LABEL, Chunk, Wanted, by_line
from tallybayes.data.files.file import File
from tallybayes.data.files.text import numbered_lines
from tallybayes.errors import DataError

_LABEL = r"(?:^|\s)__label__(\S*)"


def chunks(file: File, wanted: Wanted) -> Iterator[Chunk]:
    for lines, done in numbered_lines(file, limits.chunk_rows(2)):
        cells, locate = pl.Series(list(lines.values()), dtype=pl.String), by_line(file, lines)
        several = (cells.str.count_matches(_LABEL) > 1).arg_true()
        if len(several):
            raise DataError(f"{locate(several[0])} has several labels, and a row has one class")
        text = cells.str.replace(_LABEL, "").str.strip_chars()
        frame = pl.DataFrame({LABEL: cells.str.extract(_LABEL), wanted.document: text})
        yield Chunk(frame, locate, done)
