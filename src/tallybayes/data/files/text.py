"""A file's content as UTF-8, in blocks of whole lines."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator

import numpy as np
from charset_normalizer import from_bytes

from tallybayes.data.files import limits
from tallybayes.data.files.file import File
from tallybayes.data.files.source import byte_blocks
from tallybayes.errors import DataError

# Likeliest first. Offered all that it knows, the library picks exotic ones for mostly ASCII text.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1251", "cp932", "gb18030", "cp949"]
_SAMPLE_BYTES = 32 << 10
_ASCII_LINES = re.compile(rb"(?:[\0-\x7f]*[\r\n])?")
# Ends between characters: before ASCII punctuation, and in step with UTF-16 or UTF-32 if marked.
_WHOLE_CHARACTERS = re.compile(rb"(?:(?=[\0\xfe\xff]{2})(?:....)*|.*)(?=[\0-/])", re.DOTALL)
_CONTROLS = re.compile(rb"[\0-\x08\x0e-\x1a]")
_OPTION = "--encoding (encoding= in tb.read)"


def count_lines(data: bytes) -> int:
    """Count line ends, be they LF, CRLF or CR."""
    codes = np.frombuffer(data, np.uint8)
    ends = codes == ord("\n")
    if b"\r" in data:
        returns = codes == ord("\r")
        returns[:-1] &= ~ends[1:]
        ends |= returns
    return int(np.count_nonzero(ends))


def line_blocks(file: File) -> Iterator[tuple[bytes, float, bool]]:
    """Yield UTF-8, the share of the file read, and whether the block is the last.

    Only the last block may end within a line.
    """
    rest, line = b"", 1
    try:
        for block, done in _utf8_blocks(file):
            data = rest + block
            if line == 1:
                data = data.removeprefix(codecs.BOM_UTF8)
                start = data[:8192]
                if len(_CONTROLS.findall(start)) > 4 + len(start) // 50:
                    raise _not_text(file)
            # A final CR waits for the next block, which may start with its LF.
            end = data.rfind(b"\n") + 1
            end = max(end, data.rfind(b"\r", end, -1) + 1)
            data, rest = data[:end], data[end:]
            line += count_lines(data)
            if len(rest) > limits.MAX_RECORD_BYTES:
                limit = limits.MAX_RECORD_BYTES >> 20
                raise DataError(f"line {line} of {file} is longer than the limit of {limit} MB")
            if data:
                yield data, done, False
    except UnicodeDecodeError as error:
        line += count_lines(rest + error.object[: error.start])
        raise DataError(
            f"line {line} of {file} is not valid {file.encoding or error.encoding} text; "
            f"name the file's encoding with {_OPTION}"
        ) from None
    except UnicodeError:
        raise _not_text(file) from None
    yield rest, 1.0, True


def _utf8_blocks(file: File) -> Iterator[tuple[bytes, float]]:
    blocks, encoding, decoder = byte_blocks(file), file.encoding, None
    for block, done in blocks:
        if encoding is None:
            # ASCII says nothing, and the first other byte may be gigabytes in.
            if block.isascii():
                yield block, done
                continue
            start = _match_end(_ASCII_LINES, block)
            while len(block) - start <= _SAMPLE_BYTES and (more := next(blocks, None)):
                block, done = block + more[0], more[1]
            encoding = _detect(block[start:], file)
        decoder = decoder or codecs.getincrementaldecoder(encoding)()
        yield decoder.decode(block).encode(), done
    if decoder:
        yield decoder.decode(b"", final=True).encode(), 1.0


def _detect(sample: bytes, file: File) -> str:
    if len(sample) > _SAMPLE_BYTES:
        sample = sample[: _match_end(_WHOLE_CHARACTERS, sample[:_SAMPLE_BYTES])] or sample
    found = from_bytes(
        sample, steps=64, threshold=10, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    # Not `best()`, which takes UTF-8 with many symbols for a code page, and "°C" for Chinese.
    ranked = [
        (name != "utf_8", match.chaos, _ENCODINGS.index(name))
        for match in found
        for name in match.could_be_from_charset
    ]
    if not ranked:
        raise _not_text(file)
    return _ENCODINGS[min(ranked)[2]]


def _match_end(pattern: re.Pattern[bytes], data: bytes) -> int:
    match = pattern.match(data)
    return match.end() if match else 0


def _not_text(file: File) -> DataError:
    return DataError(f"{file} is not a text file; if it is, name its encoding with {_OPTION}")
