"""Users' text laid out for a terminal."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

# Control characters, line separators, the marks that reorder text, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object, most: int | None = None) -> str:
    """The value on one line, with control characters spelt out."""
    text = _UNSAFE.sub(lambda found: repr(found[0])[1:-1], str(value))
    if most is None or len(text) <= most:
        return text
    # Long names often differ only at one end, so both ends stay.
    return f"{text[: most // 2 - 1]}...{text[2 - most // 2 :]}"


def width(text: str) -> int:
    """The columns that a text takes: two for a Chinese character, none for an accent."""
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in spacing)


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """A table whose first `left` columns are flush left, and the others flush right."""
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]

    def padded(j: int, cell: str) -> str:
        gap = " " * (widths[j] - width(cell))
        return cell + gap if j < left else gap + cell

    return "\n".join("  ".join(map(padded, range(len(row)), row)).rstrip() for row in rows)


def amount(weight: float) -> str:
    """A number of rows, which weights can make fractional."""
    return f"{weight:,.0f}" if weight >= 1000 else f"{weight:.4g}"
