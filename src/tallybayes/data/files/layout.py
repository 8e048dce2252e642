"""Work out a delimited file's separator and columns from its first rows."""

from __future__ import annotations

import re
from dataclasses import dataclass

from tallybayes.data.files import faults, limits
from tallybayes.data.files.chunk import Wanted
from tallybayes.data.files.file import File
from tallybayes.data.files.header import (
    NUMBER,
    Row,
    column_names,
    find_table,
    heads_numbers,
    is_comment,
    matches,
    mode,
    number_columns,
)
from tallybayes.data.files.records import SPACES, Dialect, Record, extent, records
from tallybayes.errors import DataError

# Ties go to the earlier, which is the less likely to occur within a cell.
_SEPARATORS = ("\t", ";", "|", ",", SPACES)
_EXCEL_HINT = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?:\r\n?|\n|\Z)', re.IGNORECASE)
_UNSPLIT = re.compile(r"[\t;|,]|\d \d")
# The share of rows that must agree on a width for it to be no accident.
_MOST = 0.9


@dataclass(frozen=True)
class Layout:
    """How to read the rows of a file."""

    dialect: Dialect
    names: list[str]
    named: bool
    # The cells in a usual row: one for each name, then any left empty by trailing separators.
    width: int
    # The characters of titles and header before the first row.
    offset: int
    # The header's cells, to know it again in files joined end to end.
    header: Row


def find_layout(text: str, file: File, wanted: Wanted, *, final: bool) -> Layout:
    """Judge the start of a file, which is all of it if `final`."""
    names = wanted.folded
    hint = _EXCEL_HINT.match(text)
    skipped = hint.end() if hint else 0

    def reading(separator: str | None) -> _Reading:
        return _Reading(text[skipped:], Dialect(separator), names, file.header, final)

    if given := file.separator or (hint and hint[1]):
        best = reading(given)
    else:
        readings = [reading(separator) for separator in _SEPARATORS if separator in text]
        tables = [each for each in readings if each.is_table(file.decimal)]
        best = max([*tables, reading(None)], key=_Reading.merit)
        # Nothing but separators is no more a table than nothing at all.
        best = next((each for each in readings if final and not each.rows), best)
    if not best.rows:
        raise DataError(f"{file} is empty" if final else f"{file} has no row in its first megabyte")
    return best.layout(file, skipped)


class _Reading:
    """The first rows of a file, as one separator divides them."""

    def __init__(
        self, text: str, dialect: Dialect, names: frozenset[str], header: bool | None, final: bool
    ) -> None:
        found, gaps = _sample(text, dialect, final)
        if dialect.may_be_unquoted and any(record.unclosed for record in found):
            # Nothing is quoted here, so two stray quotes must not swallow the rows between them.
            dialect = Dialect(dialect.separator, multiline=False)
            found, gaps = _sample(text, dialect, final)
        self.dialect, self.records, self.wanted = dialect, found, names
        self.rows: list[Row] = [[cell.strip() for cell in record.cells] for record in found]
        self.start, self.named = find_table(self.rows, gaps, names, header) if found else (0, False)
        self.table = self.rows[self.start :]
        self.body = self.table[self.named :]
        self.matches = matches(self.table[0], names) if self.named else 0

    def is_table(self, decimal: str | None) -> bool:
        """Whether the separator divides columns, rather than occurring within a single one."""
        if not self.table or len(self.table[0]) == 1:
            return False
        separator = self.dialect.separator
        width = mode(map(len, self.table))
        regular = width > 1 and _share(self.table, width) >= _MOST
        numbers = bool(number_columns(self.body))
        if separator == SPACES:
            categories = width > 2 and len(self.table) > 4 and self.start == 0
            return regular and (numbers or self.matches > 0 or categories)
        if self.matches or (self.named and heads_numbers(self.rows, self.start) and width > 1):
            return True
        # What was taken for a title may be the header of one column.
        titled = any(len(row) == 1 and not is_comment(row) for row in self.rows[: self.start])
        decimals = separator == "," and all(
            len(row) <= 2 and NUMBER.fullmatch(",".join(row)) for row in self.table
        )
        if decimals and (titled or decimal == ","):
            return False
        prose = all(cell.startswith(" ") for cell in self.records[self.start].cells[1:])
        if titled:
            return regular and (numbers or not prose or width > 2)
        return regular or not prose

    def merit(self) -> tuple[int, float, int]:
        """Wanted names found, then rows of one width, then cells with no separator left in them."""
        if self.dialect.separator is None:
            # A title that is one wanted name loses to a header that holds it too.
            return self.matches, 0, 0
        rows = [row for row in self.rows if not is_comment(row)] or self.rows
        width = mode(len(row) for row in rows if len(row) > 1)
        divided = 1 - _share(rows, 1)
        cells = [cell for row in self.table[:20] for cell in row[:50]]
        unsplit = sum(bool(_UNSPLIT.search(cell)) and not NUMBER.fullmatch(cell) for cell in cells)
        return self.matches, divided + _share(rows, width), -unsplit

    def layout(self, file: File, skipped: int) -> Layout:
        first, record = self.table[0], self.records[self.start]
        faults.check_width(file, len(first))
        usual = mode(map(len, self.body))
        count = len(first) if self.named else max(len(first), usual)
        names = column_names(first if self.named else [], count)
        # Trailing separators make no column, unless the caller asks for it.
        filled = max(map(extent, self.table))
        while len(names) > filled and names[-1] not in self.wanted:
            names.pop()
        # A header with an unclosed quote is left among the rows, to be refused with its line.
        faulty = record.unclosed and not self.dialect.may_be_unquoted
        offset = record.end if self.named and not faulty else record.start
        # In a single column, the name may well be a value too.
        header = first[: len(names)] if self.named and len(names) > 1 else []
        width = max(len(names), usual)
        return Layout(self.dialect, names, self.named, width, skipped + offset, header)


def _sample(text: str, dialect: Dialect, final: bool) -> tuple[list[Record], set[int]]:
    """The first records that are not blank, and the indexes of those after a blank one."""
    found: list[Record] = []
    gaps = set()
    for record in records(text, dialect, final=final):
        if extent(record.cells):
            found.append(record)
        else:
            gaps.add(len(found))
        enough = record.end > limits.SAMPLE_BYTES // 4 and len(found) > 20
        if enough or len(found) == limits.SAMPLE_ROWS or len(record.cells) > limits.MAX_COLUMNS:
            break
    return found, gaps


def _share(rows: list[Row], width: int) -> float:
    return sum(len(row) == width for row in rows) / len(rows)
