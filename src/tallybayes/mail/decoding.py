"""Transfer encodings, charsets and encoded words. Whatever is broken, the rest is still read."""

import codecs
from binascii import a2b_base64, a2b_qp

_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
_NOT_BASE64 = bytes(range(256)).translate(None, _ALPHABET)

# What senders mean by a name, where Python's codec of that name is narrower or missing.
_MEANT = {
    "iso-8859-1": "cp1252",
    "iso-2022-jp": "iso2022_jp_ext",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "ks_c_5601-1987": "cp949",
    "euc-kr": "cp949",
    "shift_jis": "cp932",
    "x-sjis": "cp932",
    "windows-874": "cp874",
    "iso-8859-8-i": "iso-8859-8",
}
# Codecs that are no charsets, and ASCII, which mail often declares untruly.
_IGNORED = {"ascii", "idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape"}


def text(data: bytes, charset: str = "") -> str:
    """Unless named or marked otherwise, it is UTF-8, with each stray byte a character."""
    if charset in ("", "us-ascii"):
        marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        charset = "utf-16" if marked else "iso-2022-jp" if b"\x1b$B" in data else "utf-8"
    if charset != "utf-8":
        try:
            codec = codecs.lookup(_MEANT.get(charset, charset[:40])).name
            if codec not in _IGNORED:
                return data.decode(codec, "replace")
        except (LookupError, ValueError):
            pass
    return data.decode("utf-8", "surrogateescape")


def content(data: bytes, transfer: str) -> bytes:
    if transfer == "quoted-printable":
        return a2b_qp(data)
    if transfer != "base64":
        return data
    # Padding in the middle starts afresh, and a last lone letter holds no whole byte.
    runs = data.translate(None, _NOT_BASE64).split(b"=")
    return b"".join(a2b_base64(run[: len(run) - (len(run) % 4 == 1)] + b"==") for run in runs)


def words(value: str) -> str:
    """A header's value with the encoded words of RFC 2047 decoded."""
    # Neighbours are joined as bytes, because senders split a character between two words.
    pieces: list[tuple[str, bytearray]] = []
    done = at = 0
    raw = value.encode("utf-8", "surrogateescape")
    while (start := raw.find(b"=?", at)) >= 0:
        at = start + 2
        mark = raw.find(b"?", at, at + 60)
        transfer = {b"?b?": "base64", b"?q?": "quoted-printable"}.get(raw[mark : mark + 3].lower())
        if mark < 0 or not transfer:
            continue
        if (end := raw.find(b"?=", mark + 3)) < 0:
            break
        charset = text(raw[at:mark]).partition("*")[0].lower()
        if raw[done:start].strip():
            pieces.append(("", bytearray(raw[done:start])))
        if not pieces or pieces[-1][0] != charset:
            pieces.append((charset, bytearray()))
        pieces[-1][1].extend(content(raw[mark + 3 : end].replace(b"_", b" "), transfer))
        done = at = end + 2
    pieces.append(("", bytearray(raw[done:])))
    return "".join(text(bytes(data), charset) for charset, data in pieces)
