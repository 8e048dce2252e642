"""One column of a table, read as its family reads it."""

from __future__ import annotations

import numpy as np

from ..aliases import Name
from ..blocks import read_block
from ..data.table import Table
from ..kernels.cells import Cells
from ..schema import Group, Schema


def column_cells(table: Table, schema: Schema, name: Name) -> Cells:
    """Never sparse. A date's day is the first of its four columns."""
    if table.sparse:
        return Cells.of_columns([np.asarray(table.column(table.position(name)))], table.rows)
    return read_block(table, schema, Group(schema.families[name], [name]), learning=False)
