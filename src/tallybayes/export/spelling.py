"""How cells are spelt, for engines that must read them without the library's kernels.

The tests hold each fact here against those kernels.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from itertools import accumulate
from unicodedata import normalize

from ..kernels.strings import canonical_text

# Dropped from both ends of a cell, as a class of a regular expression and as code points.
SPACE = r"[\x00-\x20\xa0]"
SPACES = (*range(1, 33), 0xA0)
# Yes and no, in pairs. Categories match the first two pairs in any letter case.
TRUTHS = (("true", "false"), ("yes", "no"), ("t", "f"), ("y", "n"))
CASELESS = (*TRUTHS[0], *TRUTHS[1])
# What stands for a missing number or date, in lower case.
MARKS = (
    *("", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "nil", "?", "-", "--", "."),
    *("#n/a", "#na", "#div/0!", "#value!", "#num!", "#ref!", "<na>", "\\n", "\u2013", "\u2014"),
)
# A whole number, which may also be written 3.0.
WHOLE = "-?(0|[1-9][0-9]*)"

# The digits of a date, with or without a time. A fraction of a second and a zone are not read.
DATE = (
    "[0-9]{4}-[0-9]{2}-[0-9]{2}"
    "([ T][0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?(Z| UTC| ?[-+][0-9]{2}(:?[0-9]{2})?)?)?"
)
# For each field: where it starts, its digits, and its least and greatest value.
DATE_FIELDS = {
    "year": (0, 4, 1, 9999),
    "month": (5, 2, 1, 12),
    "day": (8, 2, 1, 31),
    "hour": (11, 2, 0, 23),
    "minute": (14, 2, 0, 59),
    "second": (17, 2, 0, 59),
}
MONTH_DAYS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
DAYS_BEFORE = (0, *accumulate(MONTH_DAYS[:-1]))
# From 1 January of the year 1, a Monday, to 1 January 1970.
EPOCH = 719_162


def spellings(word: str) -> list[str]:
    """A word with its accents composed and decomposed, for engines that cannot normalise."""
    return list(dict.fromkeys([word, normalize("NFD", word)]))


def as_numbers(words: Iterable[str]) -> dict[float, str]:
    """The words that are some number's canonical text, by that number."""
    found = {}
    for word in words:
        try:
            number = float(word)
        except ValueError:
            continue
        if math.isfinite(number) and canonical_text(number) == word:
            found[number] = word
    return found


def truth_of(words: Collection[str]) -> tuple[str, str] | None:
    """The words for yes and no, if a column knows no others."""
    return next((pair for pair in TRUTHS if words and all(w in pair for w in words)), None)
