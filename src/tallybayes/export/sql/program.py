"""Named steps, laid out as a chain of queries so that each is worked out once for a row.

An expression refers to a step by its number between two NULs, which no name or value may hold.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

MARK = "\0"
# Far below the engines' limits on a function's arguments and on an expression's depth.
FAN = 32


def folded(items: Sequence[str], between: str, function: str = "") -> str:
    """The items joined by an associative operator or function, as a shallow tree."""
    if len(items) == 1:
        return items[0]
    if len(items) <= FAN:
        return f"{function}({between.join(items)})"
    groups = [folded(items[i : i + FAN], between, function) for i in range(0, len(items), FAN)]
    return folded(groups, between, function)


def plus(terms: Sequence[str]) -> str:
    return folded(terms, " + ") if terms else "0"


def _needs(expression: str) -> set[int]:
    return set(map(int, set(expression.split(MARK)[1::2])))


def _spelt(expression: str) -> str:
    pieces = expression.split(MARK)
    pieces[1::2] = [f"v{number}" for number in pieces[1::2]]
    return "".join(pieces)


class Layout(NamedTuple):
    # The columns of each stage, and the results in terms of the last.
    stages: list[list[str]]
    results: list[str]
    # The most columns that any stage has, and how many times in all a step is used.
    width: int
    uses: int


class Program:
    """Steps go into the earliest stage that can hold them, up to about `batch` at a time."""

    def __init__(self, batch: float) -> None:
        self._batch, self._settled, self._floor = batch, 0, 1
        self._numbers: dict[str, int] = {}
        # By step: its expression, the steps that this needs, and its stage.
        self._steps: list[tuple[str, set[int], int]] = []
        self._sums: list[list[str]] = []

    def _add(self, expression: str, floor: int) -> str:
        if expression not in self._numbers:
            needs = _needs(expression)
            stage = max([floor, *(self._steps[need][2] + 1 for need in needs)])
            self._numbers[expression] = len(self._steps)
            self._steps.append((expression, needs, stage))
        return f"{MARK}{self._numbers[expression]}{MARK}"

    def source(self, column: str) -> str:
        """A column of the user's table. Only stage 0 sees that table."""
        return self._add(column, 0)

    def step(self, expression: str) -> str:
        named = expression.count(MARK) == 2 and expression[0] == expression[-1] == MARK
        return expression if named else self._add(expression, self._floor)

    def sum(self) -> list[str]:
        """A list for terms to be added up, which `pause` may replace by their total so far."""
        self._sums.append([])
        return self._sums[-1]

    def total(self, terms: list[str]) -> str:
        """Ends a `sum`."""
        expression = plus(terms)
        terms.clear()
        return expression

    def pause(self) -> None:
        """After a full batch, adds up what is pending, so that its columns can be dropped."""
        if len(self._steps) - self._settled < self._batch:
            return
        for terms in filter(None, self._sums):
            terms[:] = [self.step(plus(terms))]
        self._floor = max(stage for _, _, stage in self._steps)
        self._settled = len(self._steps)

    def layout(self, results: Sequence[str]) -> Layout:
        """Works backwards, so that a stage has only the steps that later ones need."""
        made: dict[int, list[int]] = {}
        for number, (_, _, stage) in enumerate(self._steps):
            made.setdefault(stage, []).append(number)
        wanted: set[int] = set().union(*map(_needs, results))
        stages, width, uses = [], len(results), 0
        for stage in sorted(made, reverse=True):
            own = {number: self._steps[number] for number in made[stage] if number in wanted}
            if not own:
                continue
            width = max(width, len(wanted))
            wanted -= own.keys()
            columns = [", ".join(f"v{number}" for number in sorted(wanted))] if wanted else []
            for number, (expression, needs, _) in own.items():
                columns.append(f"{_spelt(expression)} AS v{number}")
                uses += expression.count(MARK) // 2
                wanted |= needs
            stages.append(columns)
        return Layout(stages[::-1], list(map(_spelt, results)), width, uses)
