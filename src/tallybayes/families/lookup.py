"""Scores that are looked up by a column's category, cell or bin."""

from __future__ import annotations

import numpy as np

from ..aliases import Floats
from ..kernels.lookup import FIRST_CODE, MISSING_CODE, Grid, Lookup
from ..kernels.scoring import Term
from ..kernels.vocabulary import Vocabulary

Axis = Vocabulary | Floats


def coded(axis: Axis, scores: Floats, missing: Floats | float = 0.0) -> Floats:
    """A column's [codes, classes] table, from the scores of its values and of a missing cell."""
    values = len(axis) if isinstance(axis, Vocabulary) else len(axis) + 1
    table = np.zeros((FIRST_CODE + values, scores.shape[1]))
    table[MISSING_CODE] = missing
    table[FIRST_CODE : FIRST_CODE + len(scores)] = scores
    return table


def lookup(columns: list[tuple[Axis, Floats]]) -> Term:
    """The sum over columns of their `coded` tables."""
    axes, tables = zip(*columns, strict=True)
    return Lookup(Grid(list(axes)), np.concatenate(tables))
