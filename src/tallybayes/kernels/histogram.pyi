from ..aliases import Floats, Ints
from .cells import Cells, Rows

MOST_CELLS: int

def count_cells(cells: Cells, j: int, rows: Rows) -> tuple[int, Ints, Floats]: ...
def smooth(counts: Floats, decays: Floats) -> Floats: ...
