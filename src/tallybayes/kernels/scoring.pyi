from collections.abc import Callable, Sequence
from enum import IntEnum

from ..aliases import Floats, Label
from .cells import Cells
from .parts import Part
from .shares import Share

class Output(IntEnum):
    JOINT = 0
    LOG_PROBA = 1
    PROBA = 2
    BEST = 3

class Term:
    classes: int
    columns: int
    def expect(self, work: int, spread: Callable[..., object]) -> None: ...
    def parts(self) -> list[Part]: ...
    def shares(self, cells: Cells) -> list[Share]: ...

class Vetoed(Term):
    def __init__(self, finite: Term, zeros: Term) -> None: ...

class Total(Term):
    def __init__(self, terms: Sequence[Term]) -> None: ...

class Sum(Term):
    def __init__(self, prior: Floats, terms: Sequence[Term]) -> None: ...
    def score(
        self, blocks: list[Cells], start: int, stop: int, output: Output, out: Floats
    ) -> None: ...
    def probabilities(
        self, blocks: list[Cells], labels: tuple[Label, ...]
    ) -> dict[Label, float]: ...
