"""Whole commands, each in a process of its own: large files, and start-up."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from array_races import numbers
from sets import TARGET, Split
from timing import Race, check_agreement, command

import tallybayes as tb

TALLYBAYES = Path(sys.executable).with_name("tallybayes")
PANDAS = """
import sys, numpy, pandas, sklearn.naive_bayes
frame = pandas.read_csv(sys.argv[1])
y = frame.pop("label")
model = sklearn.naive_bayes.GaussianNB().fit(frame, y)
numpy.save(sys.argv[2], model.predict_proba(frame[:100]))
"""


def write_csv(path: Path, megabytes: float) -> pl.DataFrame:
    """Twenty columns of numbers and a label. Returns the first rows."""
    X, y = numbers(50_000)
    random, frames = np.random.default_rng(1), []
    with path.open("wb") as file:
        while file.tell() < megabytes * 1e6:
            frame = pl.DataFrame((X[:, :20] + random.normal(0, 0.1, (len(X), 20))).round(5))
            frame = frame.with_columns(pl.Series(TARGET, y))
            frame.write_csv(file, include_header=not frames)
            frames = frames or [frame[:100]]
    return frames[0]


def _train(data: Path, method: str) -> tuple[float, float]:
    options = ["--target", TARGET, "--method", method, "-o", data.with_suffix(".tb")]
    return command([TALLYBAYES, "train", data, *options], 1)


def large_file(folder: Path, scale: float) -> Iterator[Race]:
    data, answers = folder / "large.csv", folder / "answers.npy"
    first = write_csv(data, 500 * scale)
    ours = min(_train(data, "naive") for _ in range(2))
    theirs = command([sys.executable, "-c", PANDAS, data, answers], 2)
    # The variances differ by one degree of freedom.
    found = tb.load(data.with_suffix(".tb")).predict_proba(first)
    check_agreement("the CSV", found, np.load(answers), 1e-3)
    for job, own, peer in zip(("seconds", "peak MB"), ours, theirs, strict=True):
        yield Race(
            f"CSV of {500 * scale:.0f} MB, naive train: {job}", "pandas + GaussianNB", own, peer
        )


def growth(folder: Path, scale: float) -> Iterator[Race]:
    """The peer is the same command on ten times the rows."""
    found = []
    for megabytes in (200 * scale, 2000 * scale):
        write_csv(data := folder / "large.csv", megabytes)
        found.append({})
        for method in ("naive", "tuned"):
            found[-1][f"{method} train"] = _train(data, method)
            predict = [TALLYBAYES, "predict", data.with_suffix(".tb"), data]
            found[-1][f"{method} predict"] = command(predict, 1)
    for job, figures in found[0].items():
        for unit, own, larger in zip(("seconds", "peak MB"), figures, found[1][job], strict=True):
            name = f"CSV of {200 * scale:.0f} MB, {job}: {unit}"
            yield Race(name, "ten times the rows", own, larger)


def start_up(folder: Path, split: Split) -> Iterator[Race]:
    bare = command([sys.executable, "-c", "pass"], 20)[0]
    starts = {
        "import tallybayes": [sys.executable, "-c", "import tallybayes"],
        "tallybayes --help": [TALLYBAYES, "--help"],
    }
    for method in ("naive", "tuned"):
        tb.NaiveBayes(method=method).fit(split.train, TARGET).save(path := folder / method)
        script = "import sys, tallybayes; tallybayes.load(sys.argv[1]).predict_one('a short text')"
        starts[f"{split.name}, {method}: load and answer"] = [sys.executable, "-c", script, path]
    for job, arguments in starts.items():
        yield Race(job, "a bare Python", command(arguments, 10)[0], bare)
