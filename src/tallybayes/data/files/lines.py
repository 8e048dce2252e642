"""Stream plain lines of text to classify: a row for every line, just as it is written."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from tallybayes.data.files import limits
from tallybayes.data.files.chunk import Chunk, Wanted, by_line
from tallybayes.data.files.file import File
from tallybayes.data.files.header import UNNAMED, matches
from tallybayes.data.files.layout import find_layout
from tallybayes.data.files.records import SPACES, extent, records
from tallybayes.data.files.text import numbered_lines

_WORD = re.compile(r"\w")


def are_documents(text: str, file: File, wanted: Wanted, *, final: bool) -> bool:
    """Whether a file that starts with `text` is no table, for a model of one text column."""
    name = wanted.text or ""
    if file.header or {other.casefold() for other in wanted.names} - {name.casefold()}:
        return False
    if not _WORD.search(text):
        return True
    layout = find_layout(text, file, wanted, final=final)
    if layout.dialect.separator == SPACES:
        return True
    headed = layout.named and matches(layout.names, frozenset([name.casefold()])) > 0
    if headed and file.extension in (".csv", ".tsv"):
        return False
    if len(layout.names) == 1:
        # A line further down that happens to be the name must not make titles of those above.
        return file.extension == ".txt" or not headed or len(text[: layout.offset].split()) > 1
    found = islice(records(text[layout.offset :], layout.dialect, final=final), limits.SAMPLE_ROWS)
    rows = [record.cells for record in found if extent(record.cells)]
    if any(len(row) != layout.width for row in rows):
        return True
    if headed:
        return False
    # A model that was trained on a table without a header may well be given another.
    if file.extension == ".txt" and not UNNAMED.fullmatch(name):
        return True
    prose = any(row[1].startswith(" ") for row in rows[:1]) and layout.dialect.separator != "\t"
    return prose or len(rows) + layout.named < 2


def chunks(file: File, name: str) -> Iterator[Chunk]:
    for lines, done in numbered_lines(file, limits.chunk_rows(1), blank=True):
        cells = pl.Series(name, list(lines.values()), dtype=pl.String)
        yield Chunk(cells.to_frame(), by_line(file, lines), done)
