"""Running moments of number columns, and bell curves over them."""

from libc.stdlib cimport free

from .cells cimport Cells, Rows, tile_rows
from .lanes cimport add_bells, add_moments, require, resized
from .scoring cimport Term

import numpy as np


def sum_moments(Cells cells, Rows rows not None, Py_ssize_t start, Py_ssize_t stop):
    """Six [classes, columns] arrays: an origin, then the weighted sums of 1, of x - origin and
    its square, and of a 12-bit hash of x and its square. Missing cells are left out."""
    rows.fits(cells, start, stop)
    cdef Py_ssize_t i, n, d = cells.width, tile = tile_rows(d)
    sums = np.zeros((rows.classes, 6, d))
    sums[:, 0] = np.nan
    cdef double[:, :, ::1] out = sums
    cdef double[::1] buffer = np.empty(tile * d + 1)
    cdef const double* x
    cdef double* own
    with nogil:
        while start < stop:
            n = min(tile, stop - start)
            x = cells.numbers(start, n, &buffer[0])
            for i in range(start, start + n):
                if rows.y[i] >= 0:
                    own = &out[rows.y[i], 0, 0]
                    add_moments(x, rows.w[i] if rows.w else 1, d, own, own + d, own + 2 * d,
                                own + 3 * d, own + 4 * d, own + 5 * d)
                x += d
            start += n
    return sums.transpose(1, 0, 2)


cdef class Bells(Term):
    """peak - ((x - mean) * scale)^2 for each column, or `missing`. All are [columns, classes]."""

    cdef const double[::1] table

    def __cinit__(self, mean, scale, peak, missing):
        require(np.ndim(mean) == 2, "tables of columns by classes")
        self.shape(mean.shape[0], mean.shape[1])
        self.table = self.padded(np.stack([mean, scale, peak, missing], axis=1))

    cdef int add(self, Cells cells, Py_ssize_t start, Py_ssize_t n, double* out) except -1 nogil:
        cdef double* buffer = <double*>resized(NULL, 8 * n * self.columns)
        try:
            add_bells(out, &self.table[0], self.width, cells.numbers(start, n, buffer),
                      self.columns, n)
        finally:
            free(buffer)
        return 0
