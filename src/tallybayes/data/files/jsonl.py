"""Stream JSON Lines: one object on each line, and a column for each key."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from tallybayes.data.files import faults, limits
from tallybayes.data.files.chunk import Chunk, by_line, encodable
from tallybayes.data.files.file import File
from tallybayes.data.files.text import numbered_lines
from tallybayes.errors import DataError

Row = dict[str, Any]


def chunks(file: File) -> Iterator[Chunk]:
    """Reads the file twice, because a key, or another type for one, may first come at the end."""
    kinds = _survey(file)
    if not kinds:
        raise DataError(f"{file} is empty")
    for lines, done in numbered_lines(file, limits.chunk_rows(len(kinds))):
        rows = _rows(file, lines)
        columns = {
            encodable(key): _column([row.get(key) for row in rows], types)
            for key, types in kinds.items()
        }
        yield Chunk(pl.DataFrame(columns), by_line(file, lines), done, typed=True, lenient=True)


def _survey(file: File) -> dict[str, set[type]]:
    """The keys in the order of their first use, each with the types of its values."""
    kinds: dict[str, set[type]] = {}
    for lines, _ in numbered_lines(file, limits.SAMPLE_ROWS):
        shapes = {(tuple(row), tuple(map(type, row.values()))): 0 for row in _rows(file, lines)}
        for keys, types in shapes:
            for key, kind in zip(keys, types, strict=True):
                kinds.setdefault(key, set()).add(kind)
        faults.check_width(file, len(kinds))
    return {key: types - {type(None)} for key, types in kinds.items()}


def _rows(file: File, lines: dict[int, str]) -> list[Row]:
    rows, decode = [], json.JSONDecoder(strict=False).decode
    for number, line in lines.items():
        try:
            row = decode(line)
        except (ValueError, RecursionError) as error:
            known = isinstance(error, json.JSONDecodeError)
            cause = str(error).replace("line 1 ", "") if known else "it is too long or too deep"
            raise DataError(f"line {number} of {file} is not valid JSON: {cause}") from None
        if not isinstance(row, dict):
            raise DataError(f'line {number} of {file} is not a JSON object, such as {{"a": 1}}')
        rows.append(row)
    return rows


def _column(values: list[Any], types: set[type]) -> pl.Series:
    if types == {bool}:
        return pl.Series(values, dtype=pl.Boolean)
    if types and types <= {int, float}:
        try:
            return pl.Series(values, dtype=pl.Float64 if float in types else pl.Int64)
        except (OverflowError, TypeError):  # Text keeps every digit of a huge number.
            pass
    texts = values if types == {str} else list(map(_text, values))
    try:
        return pl.Series(texts, dtype=pl.String)
    except (UnicodeError, TypeError):  # Half an emoji, as in a message that was cut short.
        return pl.Series([text and encodable(text) for text in texts], dtype=pl.String)


def _text(value: Any) -> str | None:
    """Among strings, anything else goes by its JSON text. NaN is missing, as null is."""
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False) if value == value else None
