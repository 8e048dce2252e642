"""Choose the reader for a file: by its content first, and by its extension second."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tallybayes.data.files import arff, delimited, fasttext, folder, jsonl, lines, parquet, xlsx
from tallybayes.data.files.chunk import Chunk, Wanted
from tallybayes.data.files.file import File
from tallybayes.data.files.source import opened
from tallybayes.data.files.text import head
from tallybayes.errors import DataError

# The byte after the magic tells it from a column called PAR1.
_PARQUET = re.compile(rb"PAR1[\0-\x08\x0e-\x1f]")
_ZIP, _OLD_OFFICE = b"PK\3\4", b"\xd0\xcf\x11\xe0"
_JSON_LINES = re.compile(r'\s*+\{[ \t]*+(?:"(?:[^"\\\n]|\\.)*+"\s*:|\}[\r\n])')
_JSON_DOCUMENT = re.compile(r'\s*+(?:\[\s*+\{|\{[ \t]*+[\r\n])\s*+"')
_ARFF = re.compile(r"(?:\s++|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
_FASTTEXT = re.compile(r"\s*+(?:[^\r\n]*?[ \t])?__label__[^\s,;]++(?!\S)")


def chunks(file: File, wanted: Wanted) -> Iterator[Chunk]:
    if folder.is_folder(file):
        return folder.chunks(file, wanted)
    with opened(file) as raw:
        magic = raw.read(8)
    if _PARQUET.match(magic):
        return parquet.chunks(file)
    if magic.startswith(_ZIP):
        return xlsx.chunks(file, wanted)
    if magic.startswith(_OLD_OFFICE):
        raise DataError(f"{file} is an old .xls file, or has a password; save it as plain .xlsx")
    if file.separator:
        return delimited.chunks(file, wanted)
    text, final = head(file)
    if _JSON_LINES.match(text):
        return jsonl.chunks(file)
    if _JSON_DOCUMENT.match(text):
        raise DataError(f"{file} is one JSON document; write one object on each line (JSON Lines)")
    if _ARFF.match(text):
        return arff.chunks(file)
    if _FASTTEXT.match(text):
        return fasttext.chunks(file, wanted)
    if file.extension in (".jsonl", ".ndjson"):
        return jsonl.chunks(file)
    if file.extension == ".arff":
        return arff.chunks(file)
    if wanted.text is not None and lines.are_documents(text, file, wanted, final=final):
        return lines.chunks(file, wanted.text)
    return delimited.chunks(file, wanted)
