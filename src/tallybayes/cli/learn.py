"""Add labelled rows to a model, in place. New classes, categories and words are welcome.

examples:
  tallybayes learn model.tb monday.csv tuesday.csv
  tallybayes learn model.tb corrections.csv --target right_answer
"""

from argparse import ArgumentParser, Namespace

from . import options


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_labels(parser, remembered=True)
    options.add_data(parser, several=True)


def run(args: Namespace) -> None:
    from . import inputs, notes, progress

    with progress.shown("Learning", args), inputs.updating(args) as model:
        before = notes.rows(model)
        model.partial_fit(*inputs.examples(args, model))
    learnt = notes.counted(notes.rows(model) - before)
    notes.note(f"Learnt {learnt}. {notes.holdings(args.model, model)}")
