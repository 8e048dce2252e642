"""Fitting on Spark beside MLlib's NaiveBayes, and what it costs to send and merge tallies.

python benchmarks/engines.py DATA   # a folder that holds the sets adult and 20news
"""

import argparse
import os
import pickle
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd
import sets
from pyspark.ml import Pipeline, feature
from pyspark.ml.classification import NaiveBayes
from pyspark.sql import DataFrame, SparkSession
from sets import TARGET
from timing import best

import tallybayes as tb
import tallybayes.spark
from tallybayes.shards.packing import packed

# Each set's training rows are repeated this often, in as many files as there are cores.
REPEATS = {"adult": 60, "20news": 6}
CORES = len(os.sched_getaffinity(0))

# Fits on a frame, and returns what adds the column `prediction` to another.
Fit = Callable[[DataFrame], Callable[[DataFrame], DataFrame]]


def session() -> SparkSession:
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": CORES,
        "spark.log.level": "ERROR",
    }
    return SparkSession.builder.master(f"local[{CORES}]").config(map=settings).getOrCreate()


def ours(method: str, frame: DataFrame):
    model = tallybayes.spark.fit(tb.NaiveBayes(method=method), frame, TARGET)
    return partial(tallybayes.spark.predict, model)


def mllib(stages: Callable[[DataFrame], list], kind: str, frame: DataFrame):
    labels = feature.StringIndexer(inputCol=TARGET, outputCol="class")
    bayes = NaiveBayes(modelType=kind, labelCol="class", predictionCol="index")
    fitted = Pipeline(stages=[labels, *stages(frame), bayes]).fit(frame)
    named = feature.IndexToString(
        inputCol="index", outputCol="prediction", labels=fitted.stages[0].labels
    )
    return lambda test: named.transform(fitted.transform(test))


def table_stages(frame: DataFrame, *, binned: bool) -> list:
    words = [name for name, kind in frame.drop(TARGET).dtypes if kind == "string"]
    numbers = [name for name, kind in frame.drop(TARGET).dtypes if kind != "string"]

    def step(stage, names: list[str], **options) -> list[str]:
        made = [f"{name} {stage.__name__}" for name in names]
        stages.append(stage(inputCols=names, outputCols=made, **options))
        return made

    stages: list = []
    codes = step(feature.StringIndexer, words, handleInvalid="keep")
    if binned:
        codes, numbers = codes + step(feature.QuantileDiscretizer, numbers, numBuckets=10), []
    flags = step(feature.OneHotEncoder, codes)
    return [*stages, feature.VectorAssembler(inputCols=flags + numbers, outputCol="features")]


def text_stages(_: DataFrame) -> list:
    return [
        feature.RegexTokenizer(inputCol="text", outputCol="words", pattern=r"\W+"),
        feature.HashingTF(inputCol="words", outputCol="features"),
    ]


PEERS: dict[str, dict[str, Fit]] = {
    "tables": {
        "MLlib, Gaussian": partial(mllib, partial(table_stages, binned=False), "gaussian"),
        "MLlib, binned": partial(mllib, partial(table_stages, binned=True), "multinomial"),
    },
    "text": {"MLlib, hashed words": partial(mllib, text_stages, "multinomial")},
}
OURS: dict[str, Fit] = {f"tallybayes, {m}": partial(ours, m) for m in ("naive", "tuned")}


def race(spark: SparkSession, split: sets.Split, repeats: int, folder: Path) -> Iterator[list]:
    """A line for each contestant. Each is warmed on the plain set, and then timed on the large."""

    def written(name: str, frame: pd.DataFrame, files: int) -> DataFrame:
        (folder / name).mkdir(parents=True)
        for file in range(files):
            frame[file::files].to_parquet(folder / name / f"{file}.parquet", index=False)
        return spark.read.parquet(str(folder / name))

    rows = pd.concat([split.train] * repeats).sample(frac=1, random_state=0)
    large, test = written("large", rows, CORES), written("test", split.test, 1)
    small = written("small", split.train, CORES)
    results = {}
    for name, fit in (PEERS[split.kind] | OURS).items():
        fit(small)
        start = time.perf_counter()
        predict = fit(large)
        seconds = time.perf_counter() - start
        right = predict(test).where(f"prediction = {TARGET}").count()
        results[name] = seconds, right / len(split.test)
    fastest = min(results[name][0] for name in PEERS[split.kind])
    for name, (seconds, accuracy) in results.items():
        figures = f"{seconds:.2f}", f"{fastest / seconds:.1f}", f"{accuracy:.1%}"
        yield [split.name, f"{len(rows):,}", name, *figures]


def merging(split: sets.Split, method: str) -> list:
    """A node of the tree unpacks and adds each tally that it is sent, and packs their sum."""
    whole = tb.NaiveBayes(method=method).fit(split.train, TARGET)._tally
    pack, data = best(lambda: packed(whole), 0.2)
    merge, _ = best(lambda: whole.add(pickle.loads(data)), 0.2)
    return [
        split.name,
        method,
        f"{len(data) / 1e3:,.0f}",
        f"{pack * 1e3:.1f}",
        f"{merge * 1e3:.1f}",
    ]


def show(title: str, head: list[str], lines: list[list]) -> None:
    print(f"## {title}\n")
    for line in [head, ["---"] * len(head), *lines]:
        print(f"| {' | '.join(line)} |")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    splits = [sets.load(path) for path in sets.find(parser.parse_args().data, list(REPEATS))]
    with session() as spark, tempfile.TemporaryDirectory() as folder:
        lines = [
            line
            for split in splits
            for line in race(spark, split, REPEATS[split.name], Path(folder, split.name))
        ]
    head = ["set", "rows", "model", "seconds", "times MLlib's best speed", "accuracy"]
    show(f"Fitting on Spark, {CORES} cores", head, lines)
    lines = [merging(split, method) for split in splits for method in ("naive", "tuned")]
    show("One tally", ["set", "method", "kB", "ms to pack", "ms to unpack and add"], lines)


if __name__ == "__main__":
    main()
