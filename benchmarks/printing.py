"""Figures as Markdown tables."""

import pandas as pd


def table(title: str, figures: pd.DataFrame, form: str) -> str:
    """A line for each set, and their mean. A column with a gap has no mean that would compare."""
    rows = [*figures.iterrows(), ("**mean**", figures.mean(skipna=False))]
    lines = [
        ["set", *figures.columns],
        ["---", *["---:"] * figures.shape[1]],
        *([name, *("-" if pd.isna(x) else format(x, form) for x in row)] for name, row in rows),
    ]
    return f"## {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)
