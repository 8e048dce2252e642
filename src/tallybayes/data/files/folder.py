"""Stream a folder of documents, in which each sub-folder is a class."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from tallybayes.data.files import faults, limits
from tallybayes.data.files.chunk import LABEL, Chunk, Wanted, encodable
from tallybayes.data.files.file import File
from tallybayes.data.files.text import line_blocks
from tallybayes.errors import DataError

PATH = "path"
# What Windows and macOS leave in folders, and hide by other means than a dot.
_LITTER = {"thumbs.db", "desktop.ini", "__macosx"}


def is_folder(file: File) -> bool:
    return file.path != "-" and os.path.isdir(file.path)  # noqa: PTH112 (Path("") is a folder)


def chunks(file: File, wanted: Wanted) -> Iterator[Chunk]:
    asked = {name.casefold() for name in wanted.names}
    try:
        found = list(_documents(Path(file.path), None, frozenset()))
    except OSError as error:
        raise DataError(f"cannot read {File(str(error.filename))}: {error.strerror}") from None
    if not found:
        raise DataError(f"{file} is a folder with no documents in it")
    labelled = [document for document in found if document[1] is not None]
    # A file beside the classes, such as a README, is no example.
    found = labelled if labelled and LABEL in asked else found
    texts: list[str] = []
    size = 0
    for count, (path, _) in enumerate(found, 1):
        texts.append(_text(File(path, encoding=file.encoding)))
        size += len(texts[-1])
        if size < limits.CHUNK_BYTES and count < len(found):
            continue
        paths, labels = zip(*found[count - len(texts) : count], strict=True)
        columns = {LABEL: list(labels)} if labelled else {}
        # Only on request, or it would be learnt from, and it holds the class.
        columns |= {PATH: list(map(encodable, paths))} if PATH in asked else {}
        columns[wanted.document] = texts
        frame = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
        yield Chunk(frame, [str(File(path)) for path in paths].__getitem__, count / len(found))
        texts, size = [], 0


def _documents(
    folder: Path, label: str | None, above: frozenset[Path]
) -> Iterator[tuple[str, str | None]]:
    """The path and the class of each file, sorted. A link to a folder `above` is not followed."""
    if (real := folder.resolve()) in above:
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name.lower() in _LITTER:
            continue
        if path.is_dir():
            yield from _documents(path, label or encodable(path.name), above | {real})
        elif path.is_file():
            yield str(path), label


def _text(file: File) -> str:
    data = b""
    for block, _, _ in line_blocks(file):
        data += block
        if len(data) > limits.MAX_RECORD_BYTES:
            raise faults.too_long(str(file))
    return data.decode()
