"""Log tables compiled from a tally. One scorer serves batches and single rows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from .aliases import Array, Floats, Label
from .blocks import RowReader, read_block
from .data.memory import row_table
from .data.table import Table
from .decisions import Priors, check_classes, checked_priors, prior_shares
from .kernels.scoring import Output, Sum
from .schema import Group
from .tally import Tally
from .threads import WORTH_A_THREAD, spread, stretches
from .tuning.dependence import dependence_terms
from .tuning.weights import Tuning


def label_array(labels: list[Label]) -> Array:
    """Numbers of one type get its dtype. Strings stay objects, so long ones cost no more."""
    kinds = set(map(type, labels))
    plain = kinds in ({float}, {bool}, {int})
    plain = plain and all(abs(label) < 2**63 for label in labels if isinstance(label, int))
    return np.array(labels, dtype=None if plain else object)


class Scorer:
    """It borrows the tally's vocabularies, so it must be dropped when the tally changes."""

    def __init__(self, tally: Tally, tuning: Tuning, priors: Priors) -> None:
        self.tally, self.schema = tally, tally.schema
        self.labels = tuple(tally.labels.values())
        self._live = np.flatnonzero([key in tally.weights for key in tally.labels])
        self._groups: Sequence[Group] = self.schema.blocks
        # What each class scores besides its log prior, before any evidence.
        self._offset: Floats | float = 0.0
        if self.schema.method == "tuned":
            start, self._terms = tuning.scores(tally)
            self._offset = start - np.log(prior_shares(None, tally))
        elif self.schema.method == "naive":
            blocks = zip(self._groups, tally.counts, strict=True)
            self._terms = [g.family._likelihood(counts, g.columns) for g, counts in blocks]
        else:
            self._groups, self._terms = dependence_terms(tally)
        self._usual = self._with_priors(priors)

    def _with_priors(self, priors: Priors) -> Sum:
        with np.errstate(divide="ignore"):
            return Sum(np.log(prior_shares(priors, self.tally)) + self._offset, self._terms)

    def _sum(self, priors: Any) -> Sum:
        if priors is None:
            return self._usual
        priors = checked_priors(priors)
        check_classes(priors, self.tally, complete=True)
        return self._with_priors(priors)

    def score(self, table: Table, output: Output, priors: Any, jobs: int) -> Array:
        """[rows, classes] for a table that is aligned with the schema; for BEST, class numbers."""
        total = self._sum(priors)
        blocks = [read_block(table, self.schema, group, learning=False) for group in self._groups]
        out = np.empty((table.rows, 1 if output == Output.BEST else total.classes))
        work = out.size
        for term, cells in zip(self._terms, blocks, strict=True):
            term.expect(own := cells.work, partial(spread, jobs=jobs))
            work += own
        pieces = min(work // WORTH_A_THREAD, 16 * jobs) or 1
        cuts = stretches(table.rows, table.rows // pieces + 1)
        spread(lambda cut: total.score(blocks, *cut, output, out), cuts, jobs)
        if output == Output.BEST:
            return self._live.take(out[:, 0].astype(np.intp))
        if len(self._live) == len(self.labels):
            return out
        wide: Floats = np.full(
            (table.rows, len(self.labels)), 0.0 if output == Output.PROBA else -np.inf
        )
        wide[:, self._live] = out
        return wide

    @cached_property
    def _row_reader(self) -> RowReader:
        return RowReader(self.schema, self._groups)

    def probabilities(self, row: Any, priors: Any) -> dict[Label, float]:
        """{class: probability} for one row."""
        blocks = self._row_reader.blocks(row) if len(self._live) == len(self.labels) else None
        if blocks is not None:
            return self._sum(priors).probabilities(blocks, self.labels)
        scores = self.score(self.schema.align(row_table(row)), Output.PROBA, priors, 1)
        return dict(zip(self.labels, scores[0].tolist(), strict=True))
