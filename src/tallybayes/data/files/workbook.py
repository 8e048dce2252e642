"""Open an xlsx file, having checked that its sheets will fit in memory."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from typing import IO, TYPE_CHECKING

from tallybayes.data.files import faults, limits
from tallybayes.data.files.file import File
from tallybayes.data.files.source import opened
from tallybayes.errors import DataError

if TYPE_CHECKING:
    from fastexcel import ExcelReader

# The column and the row of a cell that holds something. One that has only a style ends in />.
_CELL = re.compile(rb""" r=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>/]*+>""")


def open_workbook(file: File) -> ExcelReader:
    import fastexcel

    with opened(file) as raw:
        data = raw.read()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise DataError(f"{file} is a zip archive, but not an xlsx workbook; unpack it")
            if limits.is_bomb(len(data), sum(part.file_size for part in archive.infolist())):
                raise faults.bomb(file)
            for part in archive.infolist():
                # Reading a part to its end also shows that its stated size is true.
                with archive.open(part) as content:
                    if _area(content) > limits.MAX_SHEET_CELLS:
                        raise DataError(
                            f"a sheet of {file} spans more than the limit of "
                            f"{limits.MAX_SHEET_CELLS:,} cells; delete stray cells, or use CSV"
                        )
    except DataError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise faults.damaged(file, "xlsx", error) from None
    return fastexcel.read_excel(data)


def _area(content: IO[bytes]) -> int:
    """The cells from A1 to the last row and the last column that hold a value."""
    rows, columns, overlap = 0, 0, b""
    while block := content.read(limits.SAMPLE_BYTES):
        if cells := _CELL.findall(overlap + block):
            letters, numbers = map(set, zip(*cells, strict=True))
            rows = max(rows, *map(int, numbers))
            columns = max(columns, *map(_column_number, letters))
        overlap = block[-200:]
    return rows * columns


def _column_number(letters: bytes) -> int:
    return sum(26**place * (code - 64) for place, code in enumerate(reversed(letters.upper())))
