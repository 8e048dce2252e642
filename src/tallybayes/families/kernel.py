"""Numbers of any shape, smoothed over their ranks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..aliases import Floats, Name
from ..kernels.histogram import smooth
from ..kernels.scoring import Term
from .counts import PerColumn
from .evidence import class_shares, lift
from .histogram import Histogram, HistogramFamily
from .lookup import coded, lookup


@dataclass(frozen=True, repr=False)
class Kernel(HistogramFamily):
    """Numbers of any shape. Each value shares its counts with those near it in rank."""

    def _likelihood(self, counts: PerColumn[Histogram], names: Sequence[Name]) -> Term:
        columns = [(column.edges(), _log_probabilities(column)) for column in counts.columns]
        return lookup([(edges, coded(edges, scores)) for edges, scores in columns])


def smoothed(histogram: Histogram, counts: Floats, width: float) -> Floats:
    """S_v = Σ_u exp(-|rank_u - rank_v| / width) * N_u"""
    return smooth(counts, np.exp(-np.diff(histogram.ranks()) / width))


def _log_probabilities(histogram: Histogram) -> Floats:
    """log p(cell given class), by Bayes' rule from p(cell) and the classes found near the cell."""
    sizes = histogram.counts.sum(axis=1, keepdims=True)
    if len(sizes) < 2:
        return np.zeros_like(histogram.counts)
    counts = histogram.counts
    # A width that shrinks as n^(-1/3) balances bias and noise.
    near = smoothed(histogram, counts, 0.25 * max(sizes.sum(), 1) ** (-1 / 3))
    mass = sizes * lift(near, near.sum(axis=1, keepdims=True), class_shares(counts.sum(axis=0)), 2)
    mass = np.where(counts.any(axis=0), mass, sizes)
    return np.asarray(np.log(mass / mass.sum(axis=0)))
