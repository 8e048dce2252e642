from ..aliases import Floats
from .cells import Cells, Rows
from .scoring import Term

def sum_moments(cells: Cells, rows: Rows, start: int, stop: int) -> Floats: ...

class Bells(Term):
    def __init__(self, mean: Floats, scale: Floats, peak: Floats, missing: Floats) -> None: ...
