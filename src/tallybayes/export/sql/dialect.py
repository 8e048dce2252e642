"""What differs between databases. A method returns an expression, and NULL is a missing cell."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...aliases import Floats
from ...errors import DataError, quoted
from ..plan import encodable
from ..spelling import TRUTHS
from .program import MARK, Program, folded, plus


def checked(text: str) -> str:
    if MARK in text:
        raise DataError(f"SQL cannot hold {quoted(text)}, which has a NUL character; remove it")
    return encodable(text)


@dataclass
class Point:
    """A row as a point: a step for each coordinate."""

    steps: list[str] = field(default_factory=list)
    # Coordinates that one category decides: their places, a step, and their values by that step.
    choices: list[tuple[list[int], str, Floats]] = field(default_factory=list)
    # Terms that add up to the number of coordinates that are known.
    known: list[str] = field(default_factory=list)


class Dialect(ABC):
    name: str
    most_columns: int
    # Ends a stage, so that the planner does not copy its expressions into the next.
    fence = ""
    greatest_name = "greatest"
    # The pairs of words that a column may have held, if its cells are booleans.
    truths: Sequence[tuple[str, str]] = TRUTHS

    def identifier(self, name: str) -> str:
        if not name:
            raise DataError("a table or column in SQL needs a name, and one is empty")
        return '"' + checked(name).replace('"', '""') + '"'

    def identity(self, name: str) -> bytes:
        """What two of a table's columns cannot share."""
        return name.encode().lower()

    def string(self, text: str) -> str:
        return "'" + checked(text).replace("'", "''") + "'"

    def strings(self, texts: Iterable[str]) -> str:
        return ", ".join(map(self.string, texts))

    def real(self, number: float) -> str:
        return f"'{float(number)!r}'::float8"

    def greatest(self, *items: str) -> str:
        return folded(items, ", ", self.greatest_name)

    def quotient(self, whole: str, divisor: int) -> str:
        return f"({whole}) / {divisor}"

    def preamble(self, uses: int) -> list[str]:
        """The fences of any stages that should only pass the table's columns on."""
        return []

    def distances(self, program: Program, maps: Floats, point: Point) -> Iterable[str]:
        """|map @ (1, point)|² for each map."""
        for rows in maps:
            yield plus([f"power({self.dot(row, point)}, 2)" for row in rows if row.any()])

    def dot(self, row: Floats, point: Point) -> str:
        """row @ (1, point)"""
        slopes, terms = row[1:].copy(), [self.real(row[0])]
        for places, choice, values in point.choices:
            if np.count_nonzero(slopes[places]) > 1:
                terms.append(self.pick(values @ slopes[places], choice))
                slopes[places] = 0
        terms += [self.times(z, a) for z, a in zip(point.steps, slopes.tolist(), strict=True) if a]
        return plus(terms)

    def times(self, step: str, number: float) -> str:
        return f"{step} * {self.real(number)}"

    @abstractmethod
    def pick(self, numbers: Floats, index: str, whole: bool = False) -> str:
        """numbers[index], counting from 0."""

    @abstractmethod
    def rank(self, program: Program, x: str, edges: Floats) -> str:
        """How many of the edges are less than x. Anything if x is NULL."""

    @abstractmethod
    def search(self, word: str, words: Sequence[str]) -> str:
        """The word's place among the words, counting from 1; 0 if it is none of them."""

    @abstractmethod
    def text(self, cell: str) -> str:
        """A cell of any type as text, without the spaces around it."""

    def date_text(self, cell: str) -> str:
        return self.text(cell)

    @abstractmethod
    def composed(self, text: str) -> str:
        """The text in NFC, unless `search` makes up for that."""

    @abstractmethod
    def number_or_text(self, program: Program, cell: str) -> tuple[str, str, str]:
        """Whether the cell has a type of number; if so its double, and if not its lower-case text.

        Where columns are limited, one step must stand for all three, and replace the cell.
        """

    @abstractmethod
    def is_fractional(self, cell: str) -> str:
        """Whether the cell's type is for fractions, and a double is as exact."""

    @abstractmethod
    def is_boolean(self, cell: str) -> str: ...

    @abstractmethod
    def number(self, cell: str) -> str:
        """A number or a numeral as a double, with NULL for NaN."""

    def widened(self, cell: str) -> str:
        """What `number` should read, so that a float of single precision keeps its spelling."""
        return cell

    def fraction_text(self, number: str, words: Collection[str]) -> str:
        """A double's shortest text. It needs to be right only if it is one of the words."""
        return f"CAST({number} AS text)"

    @abstractmethod
    def is_numeral(self, text: str) -> str: ...

    @abstractmethod
    def has_digit(self, text: str) -> str: ...

    @abstractmethod
    def is_date(self, text: str) -> str: ...

    @abstractmethod
    def without_zeros(self, text: str) -> str:
        """3.0 as 3, and any other text as it is."""


def numerals(numbers: Floats, whole: bool) -> list[str]:
    return list(map(repr, (numbers.astype(np.int64) if whole else numbers).tolist()))
