"""Copying a message through, with our verdict in its header and nobody else's."""

from collections.abc import Callable
from io import BufferedIOBase

from ..errors import DataError
from .sources import MESSAGE_BYTES, Mail

OUR_FIELDS = (b"x-bogosity", b"x-tallybayes")
# A longer header gets no verdict. Servers commonly refuse one of more than 100 kB.
HEADER_BYTES = 4 << 20


def pass_through(mail: Mail, out: BufferedIOBase, field_for: Callable[[], str]) -> None:
    """Whatever stops `field_for`, the message is written before the error goes on."""
    header, body = b"", memoryview(mail.data)
    try:
        end = _header_end(mail.data)
        if end > min(HEADER_BYTES, MESSAGE_BYTES - 1):
            raise DataError(f"the header is longer than {HEADER_BYTES >> 20} MB")
        header, body = _without_ours(mail.data[:end]), body[end:]
        header = _with_field(header, field_for().encode(), bytes(body[:2]))
    finally:
        out.write(header)
        out.write(body)
        out.writelines(mail.rest)
        out.flush()


def _header_end(data: bytes) -> int:
    """Where the first empty line starts, with either line end."""
    end = 0 if data.startswith((b"\n", b"\r\n")) else len(data)
    for gap in (b"\n\n", b"\n\r\n"):
        end = data.find(gap, 0, end) + 1 or end
    return end


def _without_ours(header: bytes) -> bytes:
    lowered = header.lower()
    if not any(name in lowered for name in OUR_FIELDS):
        return header
    kept, forged = [], False
    # Only a line feed ends a line here, as for procmail.
    for line in header.split(b"\n"):
        if not line.startswith((b" ", b"\t")):
            name, colon, _ = line.partition(b":")
            forged = bool(colon) and name.rstrip().lower() in OUR_FIELDS
        if not forged:
            kept.append(line)
    return b"\n".join([*kept, b""] if forged else kept)


def _with_field(header: bytes, field: bytes, gap: bytes) -> bytes:
    """The field comes last, with the line end of its neighbours."""
    at = len(header)
    if not header.endswith(b"\n"):
        # The message stops in mid-line. The field goes before that one, so as to add no other byte.
        at = header.rfind(b"\n") + 1
        while at and header[at] in b" \t":
            at = header.rfind(b"\n", 0, at - 1) + 1
        if header.startswith((b" ", b"\t", b"From "), at):
            header, at = header + b"\n", len(header) + 1
    crlf = gap == b"\r\n" if gap else b"\r\n" in header
    return b"".join([header[:at], field, b"\r\n" if crlf else b"\n", header[at:]])
