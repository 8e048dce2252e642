"""Stream Weka's ARFF, dense or sparse. SciPy's reader takes neither sparse rows nor strings."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import polars as pl

from tallybayes.data.files import faults, limits
from tallybayes.data.files.chunk import Chunk, by_line
from tallybayes.data.files.file import File
from tallybayes.data.files.header import column_names
from tallybayes.data.files.text import numbered_lines
from tallybayes.errors import DataError, quoted

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s++({_QUOTED}|[^\s{{]++)\s*+(.+)", re.IGNORECASE)
# Only after a space is % a comment, so that 50% is a value.
_COMMENT = re.compile(rf"(?<![^\s,{{])({_QUOTED})|(?<![^\s}}'\"])%.*")
_CELL = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,]*+)\s*+(,|\Z)""")
_WORD = re.compile(rf"{_QUOTED}|\S+")
_ENTRY = re.compile(rf"""\s*+([0-9]{{1,9}})\s++({_QUOTED}|[^,'"][^,]*+)\s*+(?:,|\Z)""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}

Row = list[str | None]


class _Fault(Exception):
    """What is wrong with a line."""


class _Attribute(NamedTuple):
    name: str
    kind: pl.DataType
    # What a sparse row means by leaving it out.
    zero: str | None


def chunks(file: File) -> Iterator[Chunk]:
    attributes, start = _header(file)
    names = column_names([attribute.name for attribute in attributes], len(attributes))
    zeros = [attribute.zero for attribute in attributes]
    for lines, done in numbered_lines(file, limits.chunk_rows(4 * len(names))):
        rows: dict[int, Row] = {}
        for number, line in lines.items():
            try:
                if number > start and (line := _bare(line)):
                    rows[number] = _sparse(line, zeros) if line[0] == "{" else _dense(line, zeros)
            except _Fault as fault:
                raise DataError(f"line {number} of {file} {fault}") from None
        locate = by_line(file, rows)
        cells = zip(*rows.values(), strict=True) if rows else [()] * len(names)
        columns = [
            _typed(pl.Series(name, column, dtype=pl.String), attribute.kind, locate)
            for name, column, attribute in zip(names, cells, attributes, strict=True)
        ]
        yield Chunk(pl.DataFrame(columns), locate, done, typed=True)


def _header(file: File) -> tuple[list[_Attribute], int]:
    """The attributes, and the number of the line that says @data."""
    attributes: list[_Attribute] = []
    for lines, _ in numbered_lines(file, limits.SAMPLE_ROWS):
        for number, line in lines.items():
            line = _bare(line)
            if line.lower() == "@data" and attributes:
                return attributes, number
            try:
                if line and not line.lower().startswith("@relation"):
                    attributes.append(_attribute(line))
            except _Fault as fault:
                raise DataError(f"line {number} of {file} {fault}") from None
            faults.check_width(file, len(attributes))
    raise DataError(f"{file} has no @data line, which an ARFF file needs")


def _attribute(line: str) -> _Attribute:
    if not (match := _ATTRIBUTE.fullmatch(line)):
        raise _Fault("is not an ARFF attribute, such as: @attribute age numeric")
    name, kind = _value(match[1]) or "", match[2]
    if kind[0] == "{" and kind[-1] == "}":
        cells = _cells(kind[1:-1], len(kind))
        cells = cells if len(cells) > 1 else list(map(_value, _WORD.findall(kind[1:-1])))
        values = list(dict.fromkeys(cell for cell in cells if cell is not None))
        return _Attribute(name, pl.Enum(values), values[0] if values else None)
    if kind.lower().startswith(("numeric", "real", "integer")):
        return _Attribute(name, pl.Float64(), "0")
    if kind.lower().startswith(("string", "date")):
        return _Attribute(name, pl.String(), None)
    raise _Fault(f"has the type {quoted(kind)}, not numeric, string, date or a list in braces")


def _bare(line: str) -> str:
    return (_COMMENT.sub(r"\1", line) if "%" in line else line).strip()


def _value(cell: str) -> str | None:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])
    return None if cell in ("?", "") else cell


def _cells(text: str, most: int) -> Row:
    """The values between commas. Past `most` of them, the rest is left as one."""
    if "'" not in text and '"' not in text:
        cells = map(str.strip, text.split(",", most))
        return [None if cell in ("?", "") else cell for cell in cells]
    row: Row = []
    at = 0
    while match := _CELL.match(text, at):
        row.append(_value(match[1]))
        if not match[2]:
            return row
        at = match.end()
        if len(row) == most:
            return [*row, text[at:]]
    raise _Fault("has a quote that is not closed, or no comma after one")


def _dense(line: str, zeros: Row) -> Row:
    most = limits.MAX_COLUMNS
    words = (_value(word[0]) for word in islice(_WORD.finditer(line), most + 1))
    row = _cells(line, most) if "," in line else list(words)
    if len(row) > len(zeros) and line[-1] == "}":
        raise _Fault("has a weight in braces; make it an attribute, and name that with --weight")
    if len(row) < len(zeros) or any(row[len(zeros) :]):
        raise _Fault(f"has {len(row):,} values, but there are {len(zeros):,} attributes")
    return row[: len(zeros)]


def _sparse(line: str, zeros: Row) -> Row:
    row, entries, at = zeros.copy(), line[1:-1].strip(), 0
    while (match := _ENTRY.match(entries, at)) and "}" not in match[2].strip()[-1:]:
        if int(match[1]) >= len(row):
            raise _Fault(f"has the index {match[1]}, but the last attribute is {len(row) - 1}")
        row[int(match[1])], at = _value(match[2]), match.end()
    if at < len(entries) or line[-1] != "}":
        raise _Fault("is not a sparse row, such as {0 5, 3 yes}")
    return row


def _typed(cells: pl.Series, kind: pl.DataType, locate: Callable[[int], str]) -> pl.Series:
    # Whole numbers stay whole, for they may be labels or ids.
    for attempt in (pl.Int64(), kind) if kind == pl.Float64 else (kind,):
        values = cells.cast(attempt, strict=False)
        if values.null_count() == cells.null_count():
            return values
    row = (values.is_null() & cells.is_not_null()).arg_true()[0]
    expected = "a number" if kind == pl.Float64 else "among the attribute's values"
    raise DataError(
        f"column {quoted(cells.name)}, {locate(row)}: {quoted(cells[row])} is not {expected}"
    )
