"""DuckDB: each node of an expression holds a vector, so numbers go into lists."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from ...aliases import Floats
from ..spelling import DATE, SPACE, WHOLE
from .dialect import Dialect, Point, numerals
from .program import Program

_FLOATS = "'DOUBLE', 'FLOAT'"
_WHOLES = "'BIGINT', 'INTEGER', 'SMALLINT', 'TINYINT'"


class Duckdb(Dialect):
    name = "DuckDB"
    # DuckDB sets no limit, but takes minutes to plan more.
    most_columns = 20_000

    def quotient(self, whole: str, divisor: int) -> str:
        return f"({whole}) // {divisor}"

    def _list(self, numbers: Floats, whole: bool = False) -> str:
        kind = "INTEGER" if whole else "DOUBLE"
        return f"CAST('[{','.join(numerals(numbers, whole))}]' AS {kind}[])"

    def pick(self, numbers: Floats, index: str, whole: bool = False) -> str:
        return f"list_extract({self._list(numbers, whole)}, {index} + 1)"

    def rank(self, program: Program, x: str, edges: Floats) -> str:
        # A binary search, with a list for each level of the tree.
        depth = len(edges).bit_length()
        tree = np.r_[edges, np.full(2**depth - 1 - len(edges), np.inf)]
        rank = "0"
        for level in reversed(range(depth)):
            edge = self.pick(tree[2**level - 1 :: 2 ** (level + 1)], rank)
            rank = program.step(f"2 * {rank} + CAST({x} > {edge} AS INTEGER)")
        return rank

    def distances(self, program: Program, maps: Floats, point: Point) -> Iterable[str]:
        # Each is a quadratic form, and so one dot product with the point's products.
        z = [self.real(1), *point.steps]
        rows, columns = np.tril_indices(len(z))
        products = (f"{z[i]} * {z[j]}" for i, j in zip(rows, columns, strict=True))
        listed = program.step(f"[{', '.join(products)}]")
        for own in maps:
            form = (own.T @ own)[rows, columns] * np.where(rows == columns, 1, 2)
            yield f"list_dot_product({listed}, {self._list(form)})"

    def search(self, word: str, words: Sequence[str]) -> str:
        place = f"enum_code(TRY_CAST({word} AS ENUM({self.strings(words)})))"
        return f"coalesce(CAST({place} AS INTEGER) + 1, 0)"

    def text(self, cell: str) -> str:
        text = f"CAST({cell} AS VARCHAR)"
        return f"regexp_replace({text}, '^{SPACE}+|{SPACE}+$', '', 'g') COLLATE \"C\""

    def composed(self, text: str) -> str:
        return f"nfc_normalize({text})"

    def number_or_text(self, program: Program, cell: str) -> tuple[str, str, str]:
        typed = f"typeof({cell}) IN ({_FLOATS}, {_WHOLES})"
        text = program.step(f"CASE WHEN NOT {typed} THEN lower({self.text(cell)}) END")
        return typed, self.number(cell), text

    def is_fractional(self, cell: str) -> str:
        short = f"typeof({cell}) ^@ 'DECIMAL' AND abs({self.number(cell)}) < {2**53}"
        return f"(typeof({cell}) IN ({_FLOATS}) OR {short})"

    def is_boolean(self, cell: str) -> str:
        return f"typeof({cell}) = 'BOOLEAN'"

    def number(self, cell: str) -> str:
        return f"nullif(TRY_CAST({cell} AS DOUBLE), 'nan'::DOUBLE)"

    def widened(self, cell: str) -> str:
        return f"CAST({cell} AS VARCHAR)"

    def is_numeral(self, text: str) -> str:
        return f"regexp_full_match({text}, '[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?')"

    def has_digit(self, text: str) -> str:
        return f"regexp_matches({text}, '[0-9]')"

    def is_date(self, text: str) -> str:
        return f"regexp_full_match({text}, '{DATE}')"

    def without_zeros(self, text: str) -> str:
        return rf"regexp_replace({text}, '^({WHOLE})[.]0+$', '\1')"
