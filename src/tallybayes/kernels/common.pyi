from ..aliases import Floats
from .cells import Cells, Rows
from .scoring import Term
from .vocabulary import Vocabulary

def count_products(
    cells: Cells, rows: Rows, vocabulary: Vocabulary, start: int, stop: int
) -> tuple[Floats, Floats]: ...
def vectors(cells: Cells, vocabulary: Vocabulary) -> Floats: ...

class CommonScores(Term):
    def __init__(self, vocabulary: Vocabulary, slopes: Floats) -> None: ...
