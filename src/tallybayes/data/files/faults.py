"""The errors that several formats share."""

from __future__ import annotations

from tallybayes.data.files import limits
from tallybayes.data.files.file import File
from tallybayes.errors import DataError


def check_width(file: File, columns: int) -> None:
    if columns > limits.MAX_COLUMNS:
        raise DataError(f"{file} has more than the limit of {limits.MAX_COLUMNS:,} columns")


def too_long(place: str) -> DataError:
    return DataError(f"{place} is longer than the limit of {limits.MAX_RECORD_BYTES >> 20} MB")


def bomb(file: File) -> DataError:
    return DataError(
        f"{file} unpacks to more than the limit of {limits.MAX_INFLATION} times its size; "
        "if it is real data, give it as uncompressed text"
    )


def damaged(file: File, kind: str, error: BaseException) -> DataError:
    """A library's complaint, which may be long and may quote the file, on one short line."""
    cause = "".join(filter(str.isprintable, str(error)[:200].partition("\n")[0]))
    return DataError(f"{file} is a damaged {kind} file: {cause}")
