from collections.abc import Sequence

from ..aliases import Array, Floats, Ints
from .cells import Cells, Rows
from .lookup import Grid
from .scoring import Term
from .vocabulary import Vocabulary

VALUE_BITS: int
LABEL_BITS: int

def categories_in(cells: Cells, j: int) -> Vocabulary: ...
def count_pairs(codes: Array, sizes: Ints, i: int, rows: Rows) -> tuple[Ints, Floats]: ...

class Linked(Term):
    def __init__(
        self, grid: Grid, codes: Ints, own: Floats, links: Ints, entries: Sequence[Array], /
    ) -> None: ...

class Averaged(Linked):
    def __init__(
        self,
        grid: Grid,
        codes: Ints,
        own: Floats,
        links: Ints,
        entries: Sequence[Array],
        opening: Floats,
        fit: Array,
        fallback: Floats,
        /,
    ) -> None: ...
