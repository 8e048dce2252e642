"""SQLite: no arrays and no regular expressions, and any cell may have any type."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

from ...aliases import Floats
from ..spelling import SPACES, TRUTHS, as_numbers, spellings
from .dialect import Dialect, numerals
from .program import Program

_DAY = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"
_TIME = f"{_DAY}[ T][0-9][0-9]:[0-9][0-9]"


class Sqlite(Dialect):
    name = "SQLite"
    most_columns = 2000
    fence = " LIMIT -1 OFFSET 0"
    greatest_name = "max"
    truths = TRUTHS[:1]

    def real(self, number: float) -> str:
        text = repr(float(number)).replace("inf", "9e999")
        return f"({text})" if text[0] == "-" else text

    def _afresh(self, constant: str, step: str) -> str:
        # SQLite compares each constant operand with all before it, which takes minutes for
        # 100,000 of them. This one does not look constant.
        return f"ifnull({constant}, {step})"

    def _exactly(self, number: float, step: str) -> str:
        # SQLite may read the shortest numeral as the next double, which a comparison would show.
        return self._afresh(f"{number:.18g}", step)

    def times(self, step: str, number: float) -> str:
        return f"{step} * {self._afresh(repr(number), step)}"

    def pick(self, numbers: Floats, index: str, whole: bool = False) -> str:
        texts = [text.replace("inf", "9e999") for text in numerals(numbers, whole)]
        if len(texts) <= 12:
            cases = " ".join(f"WHEN {at} THEN {text}" for at, text in enumerate(texts))
            return f"CASE {index} {cases} END"
        # Unlike text, a blob is indexed in one step. A digit takes two bytes if UTF-16.
        width = max(map(len, texts)) + 1
        size = f"length(CAST('{' ' * width}' AS BLOB))"
        blob = f"CAST('{''.join(text.rjust(width) for text in texts)}' AS BLOB)"
        cut = f"substr({blob}, {index} * {size} + 1, {size})"
        return f"CAST({cut} AS {'INTEGER' if whole else 'REAL'})"

    def rank(self, program: Program, x: str, edges: Floats) -> str:
        def tree(low: int, high: int) -> str:
            if high - low > 3:
                cuts = [low + (high - low) * quarter // 4 for quarter in (1, 2, 3)]
            else:
                cuts = list(range(low, high))
            lows = [low, *(cut + 1 for cut in cuts)]
            cases = " ".join(
                f"WHEN {x} <= {self._exactly(edges[cut], x)} THEN {tree(start, cut)}"
                for start, cut in zip(lows, cuts, strict=False)
            )
            return f"CASE {cases} ELSE {tree(lows[-1], high)} END" if cuts else str(low)

        return tree(0, len(edges))

    def _switch(self, value: str, cases: Sequence[tuple[str, str]], otherwise: str) -> str:
        """A search in a tree of (key, result), in the order of the keys."""
        if len(cases) <= 8:
            found = " ".join(f"WHEN {key} THEN {result}" for key, result in cases)
            return f"CASE {value} {found} ELSE {otherwise} END" if cases else otherwise
        size = max(math.ceil(len(cases) / 8), 8)
        runs = [cases[start : start + size] for start in range(0, len(cases), size)]
        found = " ".join(
            f"WHEN {value} <= {run[-1][0]} THEN {self._switch(value, run, otherwise)}"
            for run in runs
        )
        return f"CASE {found} ELSE {otherwise} END"

    def search(self, word: str, words: Sequence[str]) -> str:
        places = sorted((own, at) for at, one in enumerate(words, 1) for own in spellings(one))
        cases = [(self._afresh(self.string(own), word), str(at)) for own, at in places]
        # RTRIM orders by code point in any encoding, which BINARY does only in UTF-8.
        return self._switch(f"{word} COLLATE RTRIM", cases, "0")

    def text(self, cell: str) -> str:
        return f"trim({cell}, char({', '.join(map(str, SPACES))}))"

    def composed(self, text: str) -> str:
        return text

    def _is_number(self, cell: str) -> str:
        return f"typeof({cell}) IN ('real', 'integer')"

    def number_or_text(self, program: Program, cell: str) -> tuple[str, str, str]:
        either = program.step(
            f"CASE WHEN {self._is_number(cell)} THEN {cell} ELSE lower({self.text(cell)}) END"
        )
        return self._is_number(either), self.number(either), either

    def is_fractional(self, cell: str) -> str:
        return f"typeof({cell}) = 'real'"

    def is_boolean(self, cell: str) -> str:
        return f"{self._is_number(cell)} AND {self.number(cell)} IN (0, 1)"

    def number(self, cell: str) -> str:
        return f"CAST({cell} AS REAL)"

    def fraction_text(self, number: str, words: Collection[str]) -> str:
        # SQLite prints only 15 digits. No category is spelt as a tab.
        fractions = sorted(item for item in as_numbers(words).items() if not item[1].isdigit())
        cases = [(self._exactly(value, number), self.string(word)) for value, word in fractions]
        return self._switch(number, cases, "char(9)")

    def is_numeral(self, text: str) -> str:
        # The comparison turns the text into a number only if all of it is one.
        return f"CAST({text} AS NUMERIC) = {text}"

    def has_digit(self, text: str) -> str:
        return f"{text} GLOB '*[0-9]*'"

    def is_date(self, text: str) -> str:
        rest = f"replace(substr({text}, 17), ' UTC', '') NOT GLOB '*[^0-9:.+Z -]*'"
        seconds = f"({text} NOT GLOB '{_TIME}[:0-9]*' OR {text} GLOB '{_TIME}:[0-9][0-9]*')"
        return f"({text} GLOB '{_DAY}' OR {text} GLOB '{_TIME}*' AND {rest} AND {seconds})"

    def without_zeros(self, text: str) -> str:
        digits = f"substr({text}, 1 + ({text} GLOB '-*'))"
        whole = (
            f"{text} GLOB '*0' AND ltrim(rtrim({digits}, '0'), '0123456789') = '.' "
            f"AND ({digits} GLOB '[1-9]*' OR {digits} GLOB '0.*')"
        )
        return f"CASE WHEN {whole} THEN rtrim(rtrim({text}, '0'), '.') ELSE {text} END"
