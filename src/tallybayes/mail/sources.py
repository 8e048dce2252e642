"""Messages from files, mboxes, Maildirs and folders, in bounded memory."""

import os
from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from itertools import groupby

from ..errors import DataError

# What lies beyond this in a message is copied but not read.
MESSAGE_BYTES = 64 << 20
_CHUNK = 1 << 20
# Enough to hold an envelope line and the name of the field after it.
_LOOKAHEAD = 1200


class Mail:
    """A message's first bytes. `rest` yields the others, until the next message is asked for."""

    __slots__ = ("data", "file", "number", "rest")

    def __init__(self, chunks: Iterable[bytes], file: str, number: int | None = None) -> None:
        self.file, self.number, self.rest = file, number, iter(chunks)
        held, size = [], 0
        for chunk in self.rest:
            held.append(chunk)
            if (size := size + len(chunk)) >= MESSAGE_BYTES:
                break
        self.data = b"".join(held)

    @property
    def source(self) -> str:
        return self.file if self.number is None else f"{self.file}:{self.number}"


def chunks_of(stream: BufferedIOBase) -> Iterator[bytes]:
    while chunk := stream.read(_CHUNK):
        yield chunk


def in_stream(stream: BufferedIOBase, file: str, *, mbox: bool) -> Iterator[Mail]:
    """One message, unless an mbox is allowed and the stream starts like one."""
    first = stream.read(_CHUNK)
    if not (mbox and first.startswith(b"From ")):
        yield Mail(_after(first, stream), file)
        return
    for number, pieces in groupby(_numbered(first, stream), lambda piece: piece[0]):
        yield Mail((chunk for _, chunk in pieces), file, number)


def in_path(path: str, *, mbox: bool = True) -> Iterator[Mail]:
    if os.path.isdir(path):
        for file in _files(path):
            # A mail reader may move a message from new to cur while we are at work.
            if os.path.isfile(file):
                yield from in_path(file, mbox=mbox and file.endswith(".mbox"))
        return
    with open(path, "rb") as stream:
        if stream.peek(6).startswith(
            (b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh9", b"PK\3")
        ):
            raise DataError(f"{path} is compressed: unpack it first")
        yield from in_stream(stream, path, mbox=mbox and not path.lower().endswith(".eml"))


def _files(folder: str) -> list[str]:
    """A Maildir's messages; or else the .eml files; or else all files. Subfolders are not read."""
    boxes = [box for name in ("cur", "new") if os.path.isdir(box := os.path.join(folder, name))]
    paths = [
        os.path.join(box, name)
        for box in boxes or [folder]
        for name in sorted(os.listdir(box))
        if not name.startswith(".")
    ]
    if boxes:
        return paths
    if paths and not any(map(os.path.isfile, paths)):
        raise DataError(f"{folder} holds only folders: name those that hold the messages")
    return [path for path in paths if path.lower().endswith((".eml", ".mbox"))] or paths


def _after(first: bytes, stream: BufferedIOBase) -> Iterator[bytes]:
    yield first
    if len(first) == _CHUNK:
        yield from chunks_of(stream)


def _numbered(data: bytes, stream: BufferedIOBase) -> Iterator[tuple[int, bytes]]:
    """Pieces of an mbox, each with the number of its message."""
    number, dated = 1, _is_dated(data[:_LOOKAHEAD].partition(b"\n")[0])
    while data:
        more = stream.read(_CHUNK)
        stop = max(len(data) - _LOOKAHEAD, 0) if more else len(data)
        start = at = 0
        while 0 < (at := data.find(b"\nFrom ", at) + 1) <= stop:
            if _starts_message(data[at : at + _LOOKAHEAD], dated):
                yield number, data[start:at]
                number, start = number + 1, at
        yield number, data[start:stop]
        data = data[stop:] + more


def _starts_message(text: bytes, dated: bool) -> bool:
    """Not every writer quotes `From ` in a body, so it takes a date and a header field, too."""
    envelope, _, after = text.partition(b"\n")
    name, colon, _ = after.partition(b":")
    is_field = bool(colon) and name.split() == [name]
    return is_field and (not dated or _is_dated(envelope))


def _is_dated(envelope: bytes) -> bool:
    words = envelope.split()
    has_time = any(b":" in word and word.replace(b":", b"").isdigit() for word in words)
    return has_time and any(len(word) == 4 and word.isdigit() for word in words)
