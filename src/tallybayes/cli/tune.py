"""Refit a model's weights, in place, on rows that it has learnt.

Given all its rows, it also chooses anew which columns are counted together.

examples:
  tallybayes tune model.tb train.csv monday.csv tuesday.csv
  tallybayes tune merged.tb north.csv south.csv --weight count
"""

from argparse import Namespace

from .learn import configure

__all__ = ["configure", "run"]


def run(args: Namespace) -> None:
    from . import inputs, notes, progress

    with progress.shown("Tuning", args), inputs.updating(args) as model:
        model.tune(*inputs.examples(args, model))
    notes.note(f"Tuned. {notes.holdings(args.model, model)}")
