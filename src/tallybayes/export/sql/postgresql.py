"""PostgreSQL: an expression must suit every type that a column may have, and only text does."""

from __future__ import annotations

import json
from collections.abc import Sequence

import numpy as np

from ...aliases import Floats
from ..spelling import DATE, SPACES, WHOLE
from .dialect import Dialect, checked, numerals
from .program import Program

# Within the range of a double, because a cast that leaves it is an error.
_NUMERAL = "^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9][0-9]?)?$"
_LONGEST_NUMERAL = 200
_MOST_COMPILED = 200


class Postgresql(Dialect):
    name = "PostgreSQL"
    most_columns = 1664
    fence = " OFFSET 0"

    def identity(self, name: str) -> bytes:
        return name.encode()[:63].decode(errors="ignore").encode()

    def string(self, text: str) -> str:
        # An escape string reads the same whatever standard_conforming_strings says.
        plain = super().string(text)
        return "E" + plain.replace("\\", "\\\\") if "\\" in text else plain

    def preamble(self, uses: int) -> list[str]:
        # Above a certain cost the server compiles a query to machine code, which takes minutes
        # for a long one. Each limit that it cannot foresee divides its estimate by ten.
        return [" LIMIT (SELECT NULL::bigint)"] * 8 * (uses > _MOST_COMPILED)

    def _array(self, numbers: Floats, whole: bool = False) -> str:
        return f"'{{{','.join(numerals(numbers, whole))}}}'::{'int4' if whole else 'float8'}[]"

    def pick(self, numbers: Floats, index: str, whole: bool = False) -> str:
        return f"({self._array(numbers, whole)})[{index} + 1]"

    def rank(self, program: Program, x: str, edges: Floats) -> str:
        # width_bucket counts the thresholds that are at most x.
        return f"width_bucket({x}, {self._array(np.nextafter(edges, np.inf))})"

    def search(self, word: str, words: Sequence[str]) -> str:
        places = {checked(own): at for at, own in enumerate(words, 1)}
        known = self.string(json.dumps(places, ensure_ascii=False))
        return f"coalesce(CAST({known}::jsonb -> {word} AS int4), 0)"

    def _trimmed(self, text: str) -> str:
        spaces = "".join(f"\\u{point:04x}" for point in SPACES)
        return f"btrim({text} COLLATE \"C\", E'{spaces}')"

    def text(self, cell: str) -> str:
        return self._trimmed(f"CAST({cell} AS text)")

    def date_text(self, cell: str) -> str:
        # JSON has the year first, whatever DateStyle says.
        return self._trimmed(f"(to_jsonb({cell}) #>> '{{}}')")

    def composed(self, text: str) -> str:
        return f"normalize({text}, NFC)"

    def _typed(self, cell: str, types: str) -> str:
        return f"pg_typeof({cell}) = ANY ('{{{types}}}'::regtype[])"

    def number_or_text(self, program: Program, cell: str) -> tuple[str, str, str]:
        # A capital marks a number, because the text has none.
        typed = self._typed(cell, "float8,int8,int4,int2,float4")
        either = program.step(
            f"CASE WHEN {typed} THEN 'N' || CAST({cell} AS text) ELSE lower({self.text(cell)}) END"
        )
        return f"starts_with({either}, 'N')", self.number(f"substr({either}, 2)"), either

    def is_fractional(self, cell: str) -> str:
        text = f"CAST({cell} AS text)"
        short = f"length({text}) <= {_LONGEST_NUMERAL} AND length(split_part({text}, '.', 1)) < 16"
        decimal = f"{self._typed(cell, 'numeric')} AND {short}"
        return f"({self._typed(cell, 'float8,float4')} OR {decimal})"

    def is_boolean(self, cell: str) -> str:
        return self._typed(cell, "bool")

    def number(self, cell: str) -> str:
        return f"nullif(CAST(CAST({cell} AS text) AS float8), 'NaN')"

    def is_numeral(self, text: str) -> str:
        return f"{text} ~ '{_NUMERAL}' AND length({text}) <= {_LONGEST_NUMERAL}"

    def has_digit(self, text: str) -> str:
        return f"{text} ~ '[0-9]'"

    def is_date(self, text: str) -> str:
        return f"{text} ~ '^{DATE}$'"

    def without_zeros(self, text: str) -> str:
        return rf"regexp_replace({text}, '^({WHOLE})[.]0+$', E'\\1')"
