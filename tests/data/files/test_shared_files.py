import csv
import gzip
from pathlib import Path

import polars as pl
import pytest

import tallybayes as tb
from tallybayes.data.files import Wanted, chunks, read

DATA = Path(__file__).resolve().parents[4] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="no shared data beside the repository")


def whole(path):
    return pl.concat(chunk.frame for chunk in chunks(read(path), Wanted()))


@pytest.mark.parametrize(
    "path",
    sorted([*DATA.glob("tables/*/*.csv.gz"), *DATA.glob("text/*/*.csv.gz")]),
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_clean_files_equal_what_the_csv_module_reads(path):
    csv.field_size_limit(1 << 24)
    with gzip.open(path, "rt", encoding="utf-8", newline="") as text:
        header, *rows = csv.reader(text)
    frame = whole(path)
    assert frame.columns == header
    assert frame.rows() == [tuple(cell or None for cell in row) for row in rows]


@pytest.mark.parametrize(
    ("name", "shape", "column", "value", "count"),
    [
        ("student-dropout.csv", (4424, 37), "Target", "Dropout", 1421),
        ("carbon_nanotubes.csv", (10721, 8), "Initial atomic coordinate u", "0,679005", 2),
        ("diagnosis.data", (120, 8), "column_7", "yes", 59),
        ("SeoulBikeData.csv", (8760, 14), "Dew point temperature(°C)", "-17.6", 18),
        ("horse-colic.data", (300, 28), "column_24", "1", 191),
        ("breast-cancer-wisconsin.data", (699, 11), "column_11", "2", 458),
        ("titanic.csv", (891, 11), "survived", "1", 342),
    ],
)
def test_raw_files_have_their_documented_rows(name, shape, column, value, count):
    frame = whole(DATA / "raw" / name)
    assert frame.shape == shape
    assert (frame[column] == value).sum() == count


@pytest.mark.parametrize(
    ("name", "target", "rows", "classes"),
    [
        ("student-dropout.csv", "Target", 4424, 3),
        ("carbon_nanotubes.csv", "Chiral indice m", 10721, 6),
        ("diagnosis.data", "column_7", 120, 2),
        ("SeoulBikeData.csv", "Seasons", 8760, 4),
        ("horse-colic.data", "column_24", 300, 2),
        ("breast-cancer-wisconsin.data", "column_11", 699, 2),
        ("titanic.csv", "survived", 891, 2),
        ("labor.arff", "class", 57, 2),
        ("sparseDataSet-train.arff", "sky", 154, 2),
        ("Raisin_Dataset.xlsx", "Class", 900, 2),
    ],
)
def test_every_raw_file_trains(name, target, rows, classes):
    path = DATA / "raw" / name
    model = tb.NaiveBayes(method="naive").fit(path, target)
    assert len(model.classes_) == classes
    assert tb.evaluate(model, path, target).rows == rows
