"""Yes or no, where absence is evidence too."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..aliases import Floats, Name, State
from ..kernels.cells import Cells, Rows
from ..kernels.ledger import difference
from ..kernels.linear import Linear
from ..kernels.scoring import Term
from .counts import Sums, more_than, refuse_where, stored
from .family import Family, Log, pooled_where_empty, with_zeros
from .linear import class_sums


class Flags(Sums):
    """The weight of yes, and of all cells present."""

    def check(self, other: Self, left: Floats) -> None:
        yes, present = difference(self.values, other.values)
        refuse_where((yes < 0) | more_than(yes, present) | more_than(present, left[:, None]))


@dataclass(frozen=True, repr=False)
class Bernoulli(Family):
    """Yes or no. Any number but 0 is yes. `alpha` is added to both counts."""

    alpha: float = 1

    _reads = "flag"

    def __post_init__(self) -> None:
        self._settle("alpha", float)

    def _count(self, cells: Cells, rows: Rows, jobs: int) -> Flags:
        sums = class_sums(cells, rows, jobs, flags=True)
        np.subtract(rows.totals()[:, None], sums[1], out=sums[1])
        if rows.weights is not None:  # sums of fractions, taken in different orders
            sums[1][sums[1] < 1e-12 * rows.totals()[:, None]] = 0
        return Flags(sums)

    def _restore(self, state: State, classes: int, columns: int) -> Flags:
        return Flags(stored(state, (2, classes, columns)))

    def _chances(self, yes: Floats, present: Floats) -> tuple[Floats, Floats]:
        """p(yes given class) = (yes + alpha) / (present + 2 alpha), and p(no) likewise."""
        no = np.where(yes < present * (1 - 1e-12), present - yes, 0.0)
        whole = present + 2 * self.alpha
        return (yes + self.alpha) / whole, (no + self.alpha) / whole

    def _likelihood(self, counts: Flags, names: Sequence[Name]) -> Term:
        values = counts.values.transpose(0, 2, 1)
        yes, present = pooled_where_empty(values, values[1] == 0)
        # A column without any value gives no evidence.
        chances = np.where(present > 0, self._chances(yes, np.where(present > 0, present, 1)), 1)

        def build(log: Log) -> Term:
            return flag_term(log(chances[0]), log(chances[1]), 0.0)

        return with_zeros(build, self.alpha > 0)


def flag_term(yes: Floats, no: Floats, missing: Floats | float) -> Term:
    """Starts from a row of all no, so that only the other cells need a look."""
    return Linear(no.sum(axis=0), yes - no, missing - no)
