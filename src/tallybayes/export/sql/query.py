"""The SELECT itself: its results, its stages, and the checks of its names and its width."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence

from ...aliases import Label
from ...errors import DataError, listed, quoted
from ..plan import Plan, encodable
from .cells import ALIAS, Cells
from .dialect import Dialect
from .duckdb import Duckdb
from .postgresql import Postgresql
from .program import Layout, Program, plus
from .scores import REACH, Scores, exp_below
from .sqlite import Sqlite

DIALECTS = {"sqlite": Sqlite(), "duckdb": Duckdb(), "postgresql": Postgresql()}
# About 400 MB of text. SQLite and PostgreSQL take up to 1 GB.
MOST_NUMBERS = 20_000_000
# Smaller batches make more stages, each with fewer columns. PostgreSQL's time and memory for
# planning grow with the square of the stages.
BATCHES = (math.inf, 2048, 512)


def query(plan: Plan, table: str | Sequence[str], dialect: str, keep: Sequence[str]) -> str:
    if not isinstance(dialect, str) or dialect not in DIALECTS:
        raise DataError(f"there is no dialect {quoted(dialect)}; use {listed(list(DIALECTS))}")
    sql, path, keep = DIALECTS[dialect], _names(table, "table"), _names(keep, "keep")
    if not path:
        raise DataError("table needs a name")
    names = ["prediction", *(f"p_{text}" for text in plan.texts), *keep]
    aliases = list(map(sql.identifier, names))
    plan.check_size(MOST_NUMBERS, "SQL")
    layout = _within_width(plan, sql, keep)
    _check_distinct(
        (encodable(str(name)) for name in plan.reads),
        sql.identity,
        sql,
        "rename one, and train again",
    )
    # SQLite and DuckDB ignore letter case in a table, but keep it in a result.
    exact = sql.identity if isinstance(sql, Postgresql) else str.encode
    _check_distinct(names, exact, sql, "keep another column, or rename a class")

    source = f"{'.'.join(map(sql.identifier, path))} AS {ALIAS}"
    prefix = "stage" if not path[-1].lower().startswith("stage") else "layer"
    chain = []
    for number, (columns, fence) in enumerate(_fenced(layout, sql), 1):
        selected = ",\n    ".join(columns)
        chain.append(f"{prefix}{number} AS (SELECT\n    {selected}\n  FROM {source}{fence})")
        source = f"{prefix}{number}"
    if chain:
        source = "(WITH\n  " + ",\n  ".join(chain) + f"\nSELECT * FROM {source}) AS scored"
    selected = ",\n  ".join(f"{a} AS {b}" for a, b in zip(layout.results, aliases, strict=True))
    return f"SELECT\n  {selected}\nFROM {source}"


def _names(given: object, role: str) -> list[str]:
    names = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not all(isinstance(name, str) for name in names):
        raise DataError(f"{role} takes a name or several, not {quoted(given)}")
    return list(map(str, names))


def _check_distinct(
    names: Iterable[str], identity: Callable[[str], bytes], sql: Dialect, advice: str
) -> None:
    seen: dict[bytes, str] = {}
    for name in names:
        if (key := identity(name)) in seen:
            raise DataError(
                f"{sql.name} cannot tell the columns {quoted(seen[key])} and {quoted(name)} "
                f"apart; {advice}"
            )
        seen[key] = name


def _fenced(layout: Layout, sql: Dialect) -> list[tuple[list[str], str]]:
    fenced = [(columns, sql.fence) for columns in layout.stages]
    return fenced[:1] + [(["*"], fence) for fence in sql.preamble(layout.uses)] + fenced[1:]


def _within_width(plan: Plan, sql: Dialect, keep: list[str]) -> Layout:
    width = max(len(plan.reads), 1 + len(plan.labels) + len(keep))
    for batch in BATCHES if width <= sql.most_columns else ():
        program = Program(batch)
        layout = program.layout(_results(plan, sql, program, keep))
        if (width := layout.width) <= sql.most_columns:
            return layout
    raise DataError(
        f"the query needs {width:,} columns at once, and the limit for {sql.name} is "
        f"{sql.most_columns:,}; train with fewer columns or classes, or export to ONNX"
    )


def _results(plan: Plan, sql: Dialect, program: Program, keep: list[str]) -> list[str]:
    cells = Cells(plan, sql, program)
    scores = Scores(sql, program, cells, plan.start)
    for inputs, parts in plan.blocks:
        scores.add(inputs, parts)
    totals = scores.totals()
    faults = program.step(program.total(cells.faults))
    top = program.step(sql.greatest(*totals))
    shares = [
        program.step(
            f"CASE WHEN {faults} > 0 THEN NULL "
            f"WHEN abs({top}) < {sql.real(math.inf)} THEN {exp_below(own, top)} "
            f"ELSE {sql.real(prior * (prior >= math.exp(-REACH)))} END"
        )
        for own, prior in zip(totals, plan.prior, strict=True)
    ]
    whole = program.step(f"{plus(shares)} * {sql.real(1)}")
    by_place = dict(zip(plan.live, shares, strict=True))
    best = (f"WHEN {by_place[at]} = 1 THEN {_literal(plan.labels[at], sql)}" for at in by_place)
    return [
        f"CASE {' '.join(best)} END",
        *(f"{by_place.get(at, 0)} / {whole}" for at in range(len(plan.labels))),
        *map(cells.cell, keep),
    ]


def _literal(label: Label, sql: Dialect) -> str:
    if isinstance(label, str):
        return sql.string(label)
    if isinstance(label, bool):
        return f"(1 = {label:d})"
    return sql.real(label) if isinstance(label, float) else str(label)
