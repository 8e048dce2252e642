from libc.stdint cimport uint32_t

from .strings cimport Span
from .vocabulary cimport Probe


cdef enum View:
    TOKENS, PAIRS, GRAMS


# One document at a time, and the memory for it. Start from all zeros.
cdef struct Document:
    # Lower-cased, with white space collapsed and one space at each end.
    char* text
    Py_ssize_t size
    # Where each token starts, and then the size.
    uint32_t* starts
    Py_ssize_t tokens, room
    # The features of the view last asked for.
    Probe* features
    Py_ssize_t count, feature_room
    char* joined
    Py_ssize_t joined_room


cdef int read(Document* document, Span cell) except -1 nogil
cdef int list_features(Document* document, int view) except -1 nogil
cdef void close(Document* document) noexcept nogil
