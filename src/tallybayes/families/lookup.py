"""Scores that are looked up by a column's category, cell or bin."""

from __future__ import annotations

import numpy as np

from ..aliases import Floats
from ..kernels.lookup import FIRST_CODE, MISSING_CODE, Grid, Lookup
from ..kernels.scoring import Term
from ..kernels.vocabulary import Vocabulary

# Categories, the edges between the cells of a number, or None for no and yes.
Axis = Vocabulary | Floats | None


def coded(axis: Axis, scores: Floats, missing: Floats | float = 0.0) -> Floats:
    """A column's [codes, classes] table, from the scores of its values and of a missing cell."""
    values = 2 if axis is None else len(axis) + (not isinstance(axis, Vocabulary))
    table = np.zeros((FIRST_CODE + values, scores.shape[1]))
    table[MISSING_CODE] = missing
    table[FIRST_CODE : FIRST_CODE + len(scores)] = scores
    return table


def lookup(columns: list[tuple[Axis, Floats]]) -> Term:
    """The sum over columns of their `coded` tables."""
    axes, tables = zip(*columns, strict=True)
    return Lookup(Grid(list(axes)), np.concatenate(tables))
