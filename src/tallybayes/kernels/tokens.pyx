"""The tokeniser. Model files depend on it: any change to its output needs a new VERSION."""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport uint8_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from .lanes cimport require, resized
from .strings cimport next_point, span_of
from .vocabulary cimport is_long, probe_padded

VERSION = 1


cdef extern from "unicode14.h":
    const int* KIND_RUNS
    const int* LOWER_PAIRS


cdef enum:
    SPACE = 0
    WORD = 1
    SINGLE = 2
    CASED = 0x1F000  # no letter from here on has a lower case

cdef uint8_t KINDS[0x110000]
cdef int TO_LOWER[CASED]
cdef uint8_t ASCII[128]


cdef void fill_tables() noexcept:
    cdef const int* run = KIND_RUNS
    cdef int point
    # Stored so that SINGLE is zero: most of the table then never takes memory.
    while run[0] < 0x110000:
        if run[1] != SINGLE:
            memset(KINDS + run[0], run[1] ^ SINGLE, run[2] - run[0])
        run += 2
    run = LOWER_PAIRS
    while run[0]:
        TO_LOWER[run[0]] = run[1] - run[0]
        run += 2
    for point in range(128):
        ASCII[point] = 32 if kind_of(point) == SPACE else point + TO_LOWER[point]


fill_tables()


cdef inline int kind_of(uint32_t point) noexcept nogil:
    return KINDS[point] ^ SINGLE


cdef inline Py_ssize_t write_point(uint32_t point, unsigned char* out) noexcept nogil:
    if point < 0x80:
        out[0] = point
        return 1
    if point < 0x800:
        out[0], out[1] = 0xC0 | point >> 6, 0x80 | point & 63
        return 2
    if point < 0x10000:
        out[0], out[1], out[2] = 0xE0 | point >> 12, 0x80 | point >> 6 & 63, 0x80 | point & 63
        return 3
    out[0], out[1] = 0xF0 | point >> 18, 0x80 | point >> 12 & 63
    out[2], out[3] = 0x80 | point >> 6 & 63, 0x80 | point & 63
    return 4


cdef int read(Document* document, Span cell) except -1 nogil:
    cdef const unsigned char* text = <const unsigned char*>cell.data
    cdef Py_ssize_t i = 0, ahead, at = 1, tokens = 0
    cdef uint32_t point
    cdef int kind, before = SPACE
    if cell.size + 2 > document.room:
        require(cell.size < 1 << 30, "a text of less than a gigabyte")
        # A bad byte becomes three, and probes read 16 bytes at a time.
        document.text = <char*>resized(document.text, 3 * (cell.size + 64) + 32)
        document.starts = <uint32_t*>resized(document.starts, 4 * (cell.size + 64))
        document.room = cell.size + 64
    cdef unsigned char* out = <unsigned char*>document.text
    cdef uint32_t* starts = document.starts
    out[0] = 32
    while i < cell.size:
        point = text[i]
        starts[tokens] = at
        if point < 0x80:
            # No branch here depends on where tokens end, so that none is mispredicted.
            kind = kind_of(point)
            out[at] = ASCII[point]
            at += (kind | before) != SPACE
            i += 1
        else:
            point = next_point(text, cell.size, &i)
            kind = kind_of(point)
            if kind == SPACE:
                point = 32
            elif point == 0x3A3 and before == WORD:  # a capital sigma has a final form
                ahead = i
                point = 0x3C3 if i < cell.size and WORD == kind_of(
                    text[i] if text[i] < 0x80 else next_point(text, cell.size, &ahead)) else 0x3C2
            elif point < CASED:
                point += TO_LOWER[point]
            if kind | before != SPACE:
                at += write_point(point, out + at)
        tokens += (kind != SPACE) & ((kind & before) != WORD)
        before = kind
    out[at] = 32
    at += before != SPACE
    starts[tokens] = at
    document.size, document.tokens = at, tokens
    return 0


cdef inline Py_ssize_t token_size(const Document* document, Py_ssize_t t) noexcept nogil:
    cdef Py_ssize_t end = document.starts[t + 1]
    return end - document.starts[t] - (document.text[end - 1] == 32)


cdef int list_features(Document* document, int view) except -1 nogil:
    """The features of a view in order, repeats included."""
    cdef Py_ssize_t t, size, at, before, count = 0
    cdef Py_ssize_t most = document.size if view == GRAMS else document.tokens + 1
    cdef Py_ssize_t[4] recent
    cdef const char* text = document.text
    if most > document.feature_room:
        document.features = <Probe*>resized(document.features, (most + 64) * sizeof(Probe))
        document.feature_room = most + 64
    cdef Probe* out = document.features
    if view == TOKENS:
        count = document.tokens
        for t in range(count):
            probe_padded(text + document.starts[t], token_size(document, t), &out[t])
    elif view == PAIRS:
        # "a b", with an empty token before the first and after the last.
        if document.size + most + 32 > document.joined_room:
            document.joined = <char*>resized(document.joined, document.size + most + 96)
            document.joined_room = document.size + most + 96
        at = 1
        document.joined[0] = 32
        for t in range(document.tokens):
            size = token_size(document, t)
            memcpy(document.joined + at, text + document.starts[t], 16)
            if size > 16:
                memcpy(document.joined + at, text + document.starts[t], size)
            document.joined[at + size] = 32
            at += size + 1
        count, before, at = most, 0, 1
        for t in range(count):
            size = token_size(document, t) if t < document.tokens else 0
            probe_padded(document.joined + before, at + size - before, &out[t])
            before, at = at, at + size + 1
    else:
        # Four characters. `recent` holds where the last four began.
        t = 0
        for at in range(document.size + 1):
            if at == document.size or text[at] & 0xC0 != 0x80:
                if t >= 4:
                    probe_padded(text + recent[t & 3], at - recent[t & 3], &out[count])
                    count += 1
                recent[t & 3] = at
                t += 1
    document.count = count
    return 0


cdef void close(Document* document) noexcept nogil:
    free(document.text)
    free(document.starts)
    free(document.features)
    free(document.joined)


def features(str text not None, int view=TOKENS):
    """The features of a text in one view, in order, as strings."""
    cdef Document document
    cdef Span span
    cdef Probe* probe
    cdef list owners = [], found = []
    span_of(text, &span, owners)
    memset(&document, 0, sizeof(document))
    try:
        read(&document, span)
        list_features(&document, view)
        for i in range(document.count):
            probe = &document.features[i]
            span = (Span(<const char*>probe.key.low, probe.key.high << 8 >> 8)
                    if is_long(probe.key) else Span(<const char*>&probe.key, probe.key.high >> 56))
            found.append(PyUnicode_DecodeUTF8(span.data, span.size, NULL))
    finally:
        close(&document)
    return found
