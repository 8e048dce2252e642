from ..aliases import Floats, Ints
from .cells import Cells, Rows
from .scoring import Term

def sum_dense(cells: Cells, rows: Rows, start: int, stop: int, flags: bool) -> Floats: ...
def sum_sparse(
    cells: Cells, rows: Rows, picks: Ints, flags: bool, total: Floats, missing: Floats
) -> None: ...

class Linear(Term):
    def __init__(
        self, bias: Floats, slopes: Floats, missing: Floats | None = None, damped: bool = False
    ) -> None: ...
