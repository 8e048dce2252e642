"""CSV that is safe to open in a spreadsheet, and to show on a terminal."""

import io
from typing import BinaryIO

import polars as pl

from ..explain.terminal import SPELT_OUT

_FORMULA = r"^\s*[=+\-@]"
# Signed numbers as people write them, and a bare sign, are values to a spreadsheet.
_VALUE = r"^\s*[-+]([.,]?[0-9][0-9.,]*([eE][-+]?[0-9]+| ?%)?)?\s*$"


class Sheet:
    """Writes frames one below the other, under one header."""

    def __init__(self, file: BinaryIO, *, allow_formulas: bool) -> None:
        self._file = file
        self._started = False
        cell = pl.first()
        if not allow_formulas:
            formula = cell.str.contains(_FORMULA) & ~cell.str.contains(_VALUE)
            cell = pl.when(formula).then("'" + cell).otherwise(cell)
        if file.isatty():
            cell = cell.str.replace_many(list(SPELT_OUT), list(SPELT_OUT.values()))
        # Polars would write an empty string as two quotes.
        self._safe = pl.when(pl.first() != "").then(cell)

    def text(self, cells: pl.Series) -> pl.Series:
        """Users' text must pass through here on its way into a frame."""
        return cells.cast(pl.String).to_frame("cell").select(self._safe).to_series()

    def write(self, frame: pl.DataFrame) -> None:
        if not self._started:
            self._put(self.text(pl.Series(frame.columns)).to_frame().transpose())
            self._started = True
        self._put(frame)

    def _put(self, frame: pl.DataFrame) -> None:
        # Polars hides the cause when its own write fails, such as a closed pipe or a full disk.
        buffer = io.BytesIO()
        frame.write_csv(buffer, include_header=False)
        left = buffer.getbuffer()
        while left:  # An unbuffered standard output may take only a part.
            left = left[self._file.write(left) :]
