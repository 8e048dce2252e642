"""Read the table on a sheet of a workbook, as the strings that its CSV would hold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from tallybayes.data.files import faults, limits
from tallybayes.data.files.chunk import Chunk, Wanted
from tallybayes.data.files.file import File
from tallybayes.data.files.header import UNNAMED, column_names, find_table, matches
from tallybayes.data.files.workbook import open_workbook
from tallybayes.errors import DataError, listed, quoted

if TYPE_CHECKING:
    from fastexcel import ExcelReader

_OPTION = "--sheet (sheet= in tb.read)"
# Excel has one type for dates, times and both: a date is at midnight, and a time on day zero.
_DATE, _TIME = r"^(\d{4}-\d\d-\d\d) 00:00:00$", r"^1899-12-3[01] (\d\d:\d\d:[\d.]+)$"


@dataclass(frozen=True)
class _Sheet:
    name: str
    frame: pl.DataFrame
    named: bool
    # The sheet's own number for each row of the frame.
    rows: pl.Series


def chunks(file: File, wanted: Wanted) -> Iterator[Chunk]:
    from fastexcel import FastExcelError

    try:
        sheet = _choose(open_workbook(file), file, wanted.folded)
    except (FastExcelError, pl.exceptions.PanicException) as error:
        raise faults.damaged(file, "xlsx", error) from None

    def place(start: int, row: int) -> str:
        return f"row {sheet.rows[start + row]} of sheet {quoted(sheet.name)} in {file}"

    total, step = max(sheet.frame.height, 1), limits.chunk_rows(sheet.frame.width)
    for start in range(0, total, step):
        done = min((start + step) / total, 1.0)
        yield Chunk(sheet.frame.slice(start, step), partial(place, start), done, sheet.named)


def _choose(book: ExcelReader, file: File, names: frozenset[str]) -> _Sheet:
    titles = book.sheet_names if file.sheet is None else [_title(book.sheet_names, file)]
    best: list[_Sheet] = []
    most = (0, False)
    for sheet in filter(None, (_sheet(book, title, file, names) for title in titles)):
        # A sheet of notes has one column, or no rows.
        is_table = sheet.frame.width > 1 and sheet.frame.height > 0
        merit = matches(sheet.frame.columns, names) * sheet.named, is_table
        if merit >= most:
            best, most = [*best, sheet] if merit == most else [sheet], merit
    if not best:
        raise DataError(f"{file} is empty" + (f" on sheet {quoted(titles[0])}" * bool(file.sheet)))
    if len(best) > 1:
        found = listed([sheet.name for sheet in best])
        raise DataError(f"{file} has tables on the sheets {found}; choose one with {_OPTION}")
    return best[0]


def _title(titles: list[str], file: File) -> str:
    """A name wins over a number, as a sheet may be called 2024, unless an int is given."""
    known = {str(number): title for number, title in enumerate(titles, 1)}
    named = {title.strip().casefold(): title for title in titles}
    known = known | named if isinstance(file.sheet, str) else named | known
    if (title := known.get(str(file.sheet).strip().casefold())) is None:
        raise DataError(
            f"{file} has no sheet {quoted(file.sheet)}; its sheets, numbered from 1, are "
            f"{listed(titles)}"
        )
    return title


def _sheet(book: ExcelReader, title: str, file: File, names: frozenset[str]) -> _Sheet | None:
    cells = _cells(book, title, file)
    if cells.is_empty():
        return None
    filled = cells.select(pl.all().str.strip_chars().str.len_bytes().fill_null(0) > 0)
    rows = filled.select(pl.any_horizontal(pl.all())).to_series().arg_true()
    if rows.is_empty():
        return None

    def block(rows: pl.Series) -> pl.DataFrame:
        return cells.select(column.name for column in filled[rows] if column.any())[rows]

    top = rows[: limits.SAMPLE_ROWS]
    sample = [[(cell or "").strip() for cell in row] for row in block(top).rows()]
    gaps = set((top.diff() > 1).arg_true())
    start, named = find_table(sample, gaps, names, file.header)
    rows = rows[start:]
    frame = block(rows)
    if not named and names and all(map(UNNAMED.fullmatch, names)):
        # Columns go by position, so an empty one within the table holds its place.
        first, last = map(cells.get_column_index, (frame.columns[0], frame.columns[-1]))
        frame = cells[rows, first : last + 1]
    header = [(cell or "").strip() for cell in frame.row(0)] if named else []
    frame.columns = column_names(header, frame.width)
    return _Sheet(title, frame[int(named) :], named, rows[int(named) :] + 1)


def _cells(book: ExcelReader, title: str, file: File) -> pl.DataFrame:
    """Every row from the sheet's first, or nothing for a hidden sheet that was not asked for."""
    load = partial(book.load_sheet, title, header_row=None, skip_rows=0)
    sheet = load(dtypes="string")
    if not sheet.width or (sheet.visible != "visible" and file.sheet is None):
        return pl.DataFrame()
    columns = []
    for text, exact in zip(sheet.to_polars(), load(dtypes="float").to_polars(), strict=True):
        # As text, fastexcel rounds a number to nine decimal places.
        rounded = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
        text = exact.cast(pl.String).zip_with(rounded, text).alias(text.name)
        if file.decimal == ",":  # That is for numbers typed as text, and true ones must match.
            text = text.str.replace(r"^(-?\d+)\.(\d+(?:e[-+]?\d+)?)$", "$1,$2")
        columns.append(text.str.replace(_TIME, "$1").str.replace(_DATE, "$1"))
    return pl.DataFrame(columns)
