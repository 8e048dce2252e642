"""Numbers, as a bell curve for each class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..aliases import Floats, Name, State
from ..kernels.cells import Cells, Rows
from ..kernels.ledger import difference
from ..kernels.moments import Bells
from ..kernels.scoring import Term
from .counts import stored
from .family import Family
from .moments import FLOOR, Moments, ratio


@dataclass(frozen=True, repr=False)
class Gaussian(Family):
    """Numbers that follow a bell curve within each class.

    A variance is the sum of squares over n - `ddof`. With `shared_variance`, one variance serves
    every class and column.
    """

    ddof: float = 1
    shared_variance: bool = False

    _reads = "number"

    def __post_init__(self) -> None:
        self._settle("ddof", float)
        object.__setattr__(self, "shared_variance", bool(self.shared_variance))

    def _count(self, cells: Cells, rows: Rows, jobs: int) -> Moments:
        return Moments.of(cells, rows, jobs)

    def _restore(self, state: State, classes: int, columns: int) -> Moments:
        values = stored(state, (len(Moments.STATISTICS), classes, columns), least=-np.inf)
        stored(values[[0, 2, 3]], (3, classes, columns))
        return Moments(values)

    def _freedom(self, count: Floats) -> Floats:
        """n - ddof, and 0 where only the rounding of fractional weights puts n above ddof."""
        return np.maximum(difference(count, np.full_like(count, self.ddof)), 0)

    def _curves(self, counts: Moments) -> tuple[Floats, Floats]:
        """Means and variances, [columns, classes]. A column that never varied has variance 0."""
        count, mean, scatter = counts.values[:3]
        rows, centre, whole = counts.pooled()
        floor = np.maximum(FLOOR * ratio(whole, rows), np.finfo(np.float64).tiny)
        varied = whole > 0
        mean = np.where(count > 0, mean, centre)
        if self.shared_variance:
            freedom = self._freedom(count)[:, varied].sum()
            variance = np.full(mean.shape, ratio(scatter[:, varied].sum(), freedom))
            floor = floor[varied].max(initial=0)
        else:
            own = ratio(scatter, self._freedom(count))
            variance = np.where(count > 0, own, ratio(whole, self._freedom(rows)))
        return (mean * varied).T, (np.maximum(variance, floor) * varied).T

    def _likelihood(self, counts: Moments, names: Sequence[Name]) -> Term:
        return bells(*self._curves(counts), 1.0, 0.0)


def bells(mean: Floats, variance: Floats, weight: Floats | float, missing: Floats | float) -> Term:
    """`weight` times log N(x) = -(log(2π variance) + (x - mean)² / variance) / 2."""
    peak = -0.5 * np.log(np.where(variance > 0, 2 * np.pi * variance, 1.0))
    scale = ratio(np.sqrt(weight), np.sqrt(2 * variance))
    return Bells(mean, scale, weight * peak, missing + np.zeros_like(mean))
