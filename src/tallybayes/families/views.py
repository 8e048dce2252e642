"""Text under the tuned method: six views of each document, each a set of features."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..aliases import Floats, Name, State
from ..kernels.blend import Blend
from ..kernels.cells import Cells, Rows
from ..kernels.scoring import Term, Total
from ..kernels.tokens import View
from ..kernels.words import Amount
from ..threads import spread, stretches
from .blend import TERMS, balance, knobs
from .counts import PerColumn
from .evidence import Classes, Evidence, Held, LeftOut
from .family import Family
from .words import Words

DEFAULTS = {view: [0, 0.3, 0, 0, 0, 0.4, 0, 0, 0, 0, 0, 0] for view in View}


@dataclass(frozen=True, repr=False)
class Views(Family):
    _reads = "text"

    def _count(self, cells: Cells, rows: Rows, jobs: int) -> PerColumn[Words]:
        columns = range(cells.width)
        return PerColumn([Words.of(cells, j, rows, list(View), Amount.UNIT, jobs) for j in columns])

    def _restore(self, state: State, classes: int, columns: int) -> PerColumn[Words]:
        return PerColumn(
            [Words.restore(state[j], classes, len(View), False) for j in range(columns)]
        )

    def _evidence(
        self, counts: PerColumn[Words], names: Sequence[Name], classes: Classes
    ) -> Evidence:
        return ViewEvidence(counts.columns, names, classes)


class ViewEvidence(Evidence):
    def __init__(self, columns: list[Words], names: Sequence[Name], classes: Classes) -> None:
        self.columns, self.names, self.classes = columns, names, classes
        self.knobs = [
            knob
            for name in names
            for view in View
            for knob in knobs(name, view.name, DEFAULTS[view])
        ]

    def _blend(self, j: int, weights: Floats) -> Blend:
        words, unit = self.columns[j], self.classes.unit
        scales = [balance(totals, features.sum(), unit) for _, features, totals in words.sums]
        return Blend(len(self.names), j, words.ledgers, np.array(scales), weights)

    def term(self, weights: Floats) -> Term:
        by_column = weights.reshape(len(self.names), len(View), len(TERMS))
        return Total([self._blend(j, own) for j, own in enumerate(by_column)])

    def left_out(self, cells: Cells, held: Held) -> Iterator[LeftOut]:
        for j, name in enumerate(self.names):
            yield from self._left_out(cells, j, held.twins[name], held.jobs)

    def _left_out(self, cells: Cells, j: int, twins: Floats, jobs: int) -> Iterator[LeftOut]:
        blend = self._blend(j, np.zeros((len(View), len(TERMS))))
        terms = np.zeros((len(View), *twins.shape, len(TERMS)), dtype=np.float32)
        spread(
            lambda cut: blend.left_out(cells, twins, *cut, terms), stretches(cells.rows, 128), jobs
        )
        for view in terms:
            yield from map(LeftOut, np.moveaxis(view, 2, 0))
