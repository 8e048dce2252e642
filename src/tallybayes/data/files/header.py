"""Where the table starts among a file's first rows, and what its columns are called."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from tallybayes.data.files.records import extent

Row = list[str]

# Loose on purpose: amounts, dates and times are no more likely than numbers to name a column.
NUMBER = re.compile(r"[-+−]?[$€£]?[.,]?\d[\d.,:/-]*+(?:[eE][-+]?\d+|[T ]\d\d:[\d:.+Z-]+| ?%)?")
_MISSING = {"", "?", "-", ".", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf"}
UNNAMED = re.compile(r"column_[1-9]\d*")
# Enough rows and columns to tell what a column holds.
_ROWS, _COLUMNS = 100, 200


def mode(values: Iterable[int]) -> int:
    """The commonest value, the larger on a tie, or 0 if there is none."""
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value), default=0)


def matches(row: Row, names: frozenset[str]) -> int:
    """How many of the case-folded `names` the row holds."""
    return len(names.intersection(cell.casefold() for cell in row)) if names else 0


def is_comment(row: Row) -> bool:
    """A bare # is not one: it names a column of row numbers."""
    return row[0].startswith("#") and (row[0] != "#" or extent(row) == 1)


def number_columns(body: list[Row]) -> list[int]:
    """The columns in which nearly every value is a number."""
    numbers: Counter[int] = Counter()
    words: Counter[int] = Counter()
    for row in body[:_ROWS]:
        for column, cell in enumerate(row[:_COLUMNS]):
            if cell.casefold() not in _MISSING:
                (numbers if NUMBER.fullmatch(cell) else words)[column] += 1
    return [column for column, count in numbers.items() if count > 4 * words[column]]


def heads_numbers(rows: list[Row], at: int) -> bool:
    """Whether a row has words above columns of numbers, the surest sign of a header."""
    row = rows[at]
    cells = [row[column] for column in number_columns(rows[at + 1 :]) if column < len(row)]
    words = sum(cell.casefold() not in _MISSING and not NUMBER.fullmatch(cell) for cell in cells)
    return words > 0 and (2 * words >= len(cells) or not _recurs(rows[at:], 0))


def find_table(
    rows: list[Row], gaps: set[int], names: frozenset[str], header: bool | None
) -> tuple[int, bool]:
    """Return the index of the table's first row, and whether that row is a header.

    `rows` are trimmed and not blank. `gaps` are the indexes of those that follow a blank line.
    """
    start = _skip_titles(rows, gaps)
    if header is not False:
        # A wanted name further down is a value, if the rows around it are like it.
        named = [
            (count, at == start, -at)
            for at, row in enumerate(rows[: start + 20])
            if (count := matches(row, names))
            and (at <= start or heads_numbers(rows, at) or not _recurs(rows[start:], at - start))
        ]
        if named:
            return -max(named)[2], True
    if header is None:
        unnamed = bool(names) and all(UNNAMED.fullmatch(name) for name in names)
        header = not unnamed and _is_header(rows, start)
    if not header:
        if rows[start][0].startswith("# ") and len(rows[start]) > 1 and start + 1 < len(rows):
            return start + 1, False
        # With no header to end the titles, a row as wide as the table is data, however empty.
        width = mode(map(len, rows))
        while start and _is_sparse_data(rows, start - 1, width):
            start -= 1
    return start, header


def column_names(header: Row, count: int) -> list[str]:
    """Unique names: a blank one is `column_N`, and a repeat of `a` is `a_2`."""
    written = set(header)
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for column in range(count):
        given = header[column] if column < len(header) else ""
        name = stem = given or f"column_{column + 1}"
        while name in names or (name != given and name in written):
            repeats[stem] += 1
            name = f"{stem}_{repeats[stem] + 1}"
        names[name] = None
    return list(names)


def _skip_titles(rows: list[Row], gaps: set[int]) -> int:
    plain = [row for row in rows if not is_comment(row)] or rows
    width = mode(extent(row) for row in plain[len(plain) // 2 :])
    start = 0
    while start + 1 < len(rows) and _is_title(rows, start, width):
        start += 1
    # Titles of several cells look like a header with too few names, so they need more evidence.
    for at in range(start, min(start + 20, len(rows) - 1)):
        if extent(rows[at]) >= width:
            narrow = all(2 * extent(row) < width for row in rows[start:at])
            if heads_numbers(rows, at) or ((narrow or at in gaps) and _is_header(rows, at)):
                start = at
            break
    # A title can be as wide as a narrow table, but then a blank line sets it off.
    below = start + 1
    if (
        below in gaps
        and below < len(rows)
        and heads_numbers(rows, below)
        and not _recurs(rows, below)
    ):
        return below
    return start


def _is_title(rows: list[Row], at: int, width: int) -> bool:
    row, below = rows[at], rows[at + 1]
    if row[0] == "#" and extent(row) != width:
        return True
    if is_comment(row):
        if width == 1:
            return row[0].startswith("# ")
        if extent(row) < width:
            return True
        # As wide as the table, it may be a header such as NumPy writes, or data such as #ff0000.
        if not row[0].startswith("# "):
            return heads_numbers(rows, at + 1)
        return is_comment(below) or _is_header(rows, at + 1)
    filled = [cell for cell in row if cell]
    # Above two columns, a lone name in the second is the header that pandas writes.
    lone = len(filled) == 1 and width > 1 and (bool(row[0]) or width > 2)
    return lone and not NUMBER.fullmatch(filled[0])


def _is_sparse_data(rows: list[Row], at: int, width: int) -> bool:
    row = rows[at]
    if len(row) < width or row[0].startswith("#"):
        return False
    return not row[0] or 0 not in number_columns(rows[at + 1 :])


def _is_header(rows: list[Row], at: int) -> bool:
    if heads_numbers(rows, at):
        return True
    if any(NUMBER.fullmatch(cell) for cell in rows[at]):
        return _counts_up(rows[at]) and not any(map(_counts_up, rows[at + 1 : at + _ROWS]))
    return not _recurs(rows, at)


def _counts_up(row: Row) -> bool:
    """Whether the numbers in a row are 0, 1, 2, ... or successive years, as in a header."""
    cells = [cell for cell in row if NUMBER.fullmatch(cell)]
    if len(cells) < 3 or not all(cell.isdecimal() and len(cell) < 7 for cell in cells):
        return False
    numbers = [int(cell) for cell in cells]
    first = numbers[0]
    return (first == 0 or 1900 <= first <= 2100) and all(b == a + 1 for a, b in pairwise(numbers))


def _recurs(rows: list[Row], at: int) -> bool:
    """Whether half of a row's cells turn up again in their columns, as values do."""
    row = rows[at][:_COLUMNS]
    # Files joined end to end repeat the whole header, which says nothing.
    others = [other for other in rows if other != rows[at]]
    again = [
        any(other[column : column + 1] == [cell] for other in others)
        for column, cell in enumerate(row)
        if cell
    ]
    return any(again) and 2 * sum(again) >= len(again)
