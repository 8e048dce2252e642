from ..aliases import Array, Ints
from .cells import Cells, Rows
from .ledger import Ledger
from .vocabulary import Vocabulary

def distinct(cells: Cells, most: int) -> tuple[Vocabulary, Array, Ints]: ...
def count_categories(cells: Cells, rows: Rows, start: int, stop: int) -> list[Ledger]: ...
