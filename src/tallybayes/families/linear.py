"""Class sums of columns of counts or flags, dense or sparse."""

from __future__ import annotations

import numpy as np

from ..aliases import Floats
from ..kernels.cells import Cells, Rows
from ..kernels.linear import sum_dense, sum_sparse
from ..threads import WORTH_A_THREAD, spread, stretches
from .counts import stretch_rows


def class_sums(cells: Cells, rows: Rows, jobs: int, *, flags: bool) -> Floats:
    """[2, classes, columns]: the sums (of x != 0, for flags), and the weight of missing flags."""
    if not cells.sparse:
        cuts = stretches(cells.rows, stretch_rows(cells.width, rows.classes))
        return np.asarray(sum(spread(lambda cut: sum_dense(cells, rows, *cut, flags), cuts, jobs)))
    sums = np.zeros((2, rows.classes, cells.width))
    # One class at a time, because its sums alone may fit in the cache.
    runs = rows.runs(cells.sizes(), max(1 << 21, 32 * cells.width))

    def run(number: int) -> tuple[int, Floats] | None:
        label, picks = runs[number]
        first = number == 0 or runs[number - 1][0] != label
        own = sums[:, label] if first else np.zeros((2, cells.width))
        sum_sparse(cells, rows, picks, flags, own[0], own[1])
        return None if first else (label, own)

    for extra in spread(run, range(len(runs)), jobs if cells.work > WORTH_A_THREAD else 1):
        if extra is not None:
            sums[:, extra[0]] += extra[1]
    return sums
