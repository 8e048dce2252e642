from collections.abc import Sequence

from ..aliases import Array, Floats, Ints
from .cells import Cells
from .ledger import Ledger
from .scoring import Term

class Blend(Term):
    def __init__(
        self, columns: int, j: int, ledgers: Sequence[Ledger], scales: Floats, weights: Floats
    ) -> None: ...
    def left_out(
        self, cells: Cells, left: Floats, totals: Floats, start: int, stop: int, out: Array
    ) -> None: ...

def blend_table(counts: Floats, scale: Floats, weights: Floats) -> Floats: ...
def left_out_of_table(
    counts: Floats,
    scales: Floats,
    rows: Ints,
    columns: Array,
    amounts: Floats,
    x: Floats,
    left: Floats,
) -> Array: ...
