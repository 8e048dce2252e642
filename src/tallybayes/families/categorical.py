"""Categories, with a probability for each value and class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ..aliases import Floats, Ints, Name, State
from ..errors import quoted
from ..kernels.categories import count_categories
from ..kernels.cells import Cells, Rows
from ..kernels.ledger import Ledger, difference
from ..kernels.parts import Axis
from ..kernels.scoring import Term
from ..threads import spread, stretches
from .counts import PerColumn, Shortfall, more_than, refuse_where, stretch_rows, total
from .evidence import Classes, Evidence
from .learnt import Frequencies, Learnt
from .lookup import LookupEvidence, Tabled, coded, lookup
from .smoothing import Smoothed, log_shares


@dataclass
class Categories:
    """How often each value occurred in each class."""

    ledger: Ledger

    def add(self, other: Self, sign: int) -> None:
        self.ledger.add(other.ledger, sign)

    def check(self, other: Self, left: Floats) -> None:
        check_ledger(self.ledger, other.ledger)
        present = difference(self.ledger.totals(), other.ledger.totals())
        refuse_where(more_than(present, left)[:, None])

    def relabel(self, places: Ints, classes: int) -> None:
        self.ledger.relabel(places, classes)

    def state(self) -> State:
        return self.ledger.state()


def check_ledger(ours: Ledger, theirs: Ledger) -> None:
    if found := ours.shortfall(theirs):
        raise Shortfall(0, found[1], f"{quoted(found[0])} was not learnt that often")


@dataclass(frozen=True, repr=False)
class Categorical(Smoothed):
    """Categories. `alpha` is added to every count; `m` and `p` select the m-estimate instead."""

    _reads = "category"

    def _count(self, cells: Cells, rows: Rows, jobs: int) -> PerColumn[Categories]:
        def part(stretch: tuple[int, int]) -> PerColumn[Categories]:
            return PerColumn([Categories(own) for own in count_categories(cells, rows, *stretch)])

        step = stretch_rows(cells.width, rows.classes)
        return total(spread(part, stretches(cells.rows, step), jobs))

    def _restore(self, state: State, classes: int, columns: int) -> PerColumn[Categories]:
        return PerColumn([Categories(Ledger.restore(state[j], classes)) for j in range(columns)])

    def _likelihood(self, counts: PerColumn[Categories], names: Sequence[Name]) -> Term:
        def column(ledger: Ledger) -> tuple[Axis, Floats]:
            table, values = ledger.dense(), ledger.vocabulary
            pseudo, pseudo_total = self._pseudo_counts(table.any(axis=1), values.find)
            return values, coded(values, log_shares(table, pseudo[:, None], pseudo_total))

        return lookup([column(own.ledger) for own in counts.columns])

    def _evidence(
        self, counts: PerColumn[Categories], names: Sequence[Name], classes: Classes
    ) -> Evidence:
        tables = [
            Tabled.plain(name, own.ledger.vocabulary, own.ledger.dense(), classes)
            for name, own in zip(names, counts.columns, strict=True)
        ]
        return LookupEvidence(tables, classes, 2 * self.alpha if self.m is None else self.m)

    def _learnt(self, counts: PerColumn[Categories], names: Sequence[Name]) -> list[Learnt]:
        def column(name: Name, ledger: Ledger) -> Learnt:
            values, table = ledger.vocabulary, Frequencies.of_ledger(ledger)
            return Learnt((name,), self._shares(table, values.__getitem__, values.find))

        return [column(name, own.ledger) for name, own in zip(names, counts.columns, strict=True)]
