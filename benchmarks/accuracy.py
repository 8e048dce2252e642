"""Print Markdown tables of accuracy, log loss, calibration error and fit time, peers included.

FOLDER holds NAME/train.csv.gz and NAME/test.csv.gz for each set, or holds `tables` and `text`,
which do. The target is `label`, and a set whose only other column is `text` is a corpus.

examples:
  uv run --group benchmark benchmarks/accuracy.py data
  uv run --group benchmark benchmarks/accuracy.py data --rows 50 200
  uv run --group benchmark benchmarks/accuracy.py data/tables --stress --sets adult vote
"""

import sys
import time
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import peers
import printing
import sets
from sets import TARGET, Split

FORMS = {"accuracy": ".2%", "log loss": ".4f", "calibration error": ".4f", "fit seconds": ".3f"}
# The table's title, the format of its figures, and one set's figures by column.
Line = tuple[str, str, dict[str, float]]


def scores(answers: pd.DataFrame | np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """One scorer for every model, apart from the library's. Bare labels have only an accuracy."""
    if not isinstance(answers, pd.DataFrame):
        return {"accuracy": np.mean(answers == truth)}
    chances, places = answers.to_numpy(), answers.columns.get_indexer(truth)
    given = np.where(places < 0, 0, chances[np.arange(len(truth)), places])
    right, confidence = chances.argmax(axis=1) == places, chances.max(axis=1)
    surplus = np.bincount(np.minimum(confidence * 15, 14).astype(int), right - confidence)
    return {
        "accuracy": right.mean(),
        "log loss": -np.log(given.clip(1e-15)).mean(),
        "calibration error": abs(surplus).sum() / len(truth),
    }


def measure(name: str, learner: peers.Learner, split: Split) -> pd.Series:
    """The figures of FORMS. They are NaN where a model refuses the set, or has no probabilities."""
    X, y = split.train.drop(columns=TARGET), split.train[TARGET]
    try:
        start = time.perf_counter()
        predict = learner(X, y)
        figures = {"fit seconds": time.perf_counter() - start}
        figures |= scores(predict(split.test.drop(columns=TARGET)), split.test[TARGET].to_numpy())
    except (ValueError, RuntimeError) as error:
        print(f"{split.name}: {name} failed: {error}", file=sys.stderr)
        figures = {}
    return pd.Series(figures, index=list(FORMS), dtype=float)


def compared(title: str, splits: Sequence[Split], learners: dict) -> Iterator[Line]:
    means = {
        name: sum(measure(name, learner, split) for split in splits) / len(splits)
        for name, learner in learners.items()
    }
    for figure, form in FORMS.items():
        yield f"{title}: {figure}", form, {name: own[figure] for name, own in means.items()}


def stressed(split: Split) -> Iterator[Line]:
    def loss(version: Split) -> float:
        return measure("tuned", peers.learners(split.kind)["tuned"], version)["log loss"]

    before = loss(split)
    after = {name: loss(version) for name, version in sets.disturbed(split)}
    yield f"{split.kind}, disturbed: log loss", ".4f", {"as given": before, **after}
    changes = {name: own / before - 1 for name, own in after.items()}
    yield f"{split.kind}, disturbed: change in log loss", "+.1%", changes


def warm_up(split: Split, learners: dict) -> None:
    """A first fit imports modules, which is no part of its time."""
    few = split.subset(30, 0).train
    for name in learners.keys() - {"fastText"}:
        with suppress(ValueError):
            learners[name](few.drop(columns=TARGET), few[TARGET])


def main(argv: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    add, either = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("folder", type=Path, metavar="FOLDER")
    add("--sets", nargs="+", default=[], metavar="NAME", help="default: all")
    add("--repeats", type=int, default=5, help="subsets to average for --rows (default: 5)")
    either("--rows", nargs="+", type=int, default=[], metavar="N", help="train on N rows of a set")
    either("--stress", action="store_true", help="disturb each set, and see the tuned log loss")
    args = parser.parse_args(argv)
    if min([args.repeats, *args.rows]) < 1:
        parser.error("--rows and --repeats must be 1 or more")
    try:
        folders = sets.find(args.folder, args.sets)
    except ValueError as error:
        parser.error(str(error))

    tables, kinds = defaultdict(dict), set()
    for split in map(sets.load, folders):
        print(split.name, file=sys.stderr)
        learners = peers.learners(split.kind)
        if split.kind not in kinds:
            kinds.add(split.kind)
            warm_up(split, learners)
        lines = []
        for rows in args.rows:
            subsets = [split.subset(rows, seed) for seed in range(args.repeats)]
            lines += compared(f"{split.kind}, {rows} rows", subsets, learners)
        if not args.rows:
            lines += stressed(split) if args.stress else compared(split.kind, [split], learners)
        for title, form, figures in lines:
            tables[title, form][split.name] = figures
    for (title, form), figures in tables.items():
        print(printing.table(title, pd.DataFrame(figures).T, form))
    if "text" in kinds and not args.stress and not peers.fasttext:
        print("fastText is left out, because it is not installed.")


if __name__ == "__main__":
    main()
