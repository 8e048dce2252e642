"""Every kind of X and y gives the same model."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from support import assert_close, naive

import tallybayes as tb

TABLE = {
    "size": [1.5, None, 2.25, 4.0, 5.5, 3.0],
    "legs": [2, 4, None, 6, 8, 4],
    "wild": [True, False, True, None, False, False],
    "coat": ["fur", "fur", None, "écaille", "interlocking-plates", "fur"],
    "note": ["Runs very fast", "sleeps all day", "runs all day", None, "很 慢 的", "very slow"],
}
Y = ["p", "p", "p", "q", "q", "q"]
ROWS = [dict(zip(TABLE, cells, strict=True)) for cells in zip(*TABLE.values(), strict=True)]
FRAMES = {
    "pandas": lambda: pd.DataFrame(TABLE, index=[9, 3, 3, 1, 0, 7]),
    "pandas objects": lambda: pd.DataFrame(TABLE, dtype=object),
    "pandas nullable": lambda: pd.DataFrame(TABLE).convert_dtypes(),
    "pandas arrow": lambda: pd.DataFrame(TABLE).convert_dtypes(dtype_backend="pyarrow"),
    "pandas categorical": lambda: pd.DataFrame(TABLE).astype({"coat": "category"}),
    "pandas sparse": lambda: pd.DataFrame(TABLE).astype({"size": pd.SparseDtype(float)}),
    "polars": lambda: pl.DataFrame(TABLE),
    "polars lazy": lambda: pl.LazyFrame(TABLE),
    "polars narrow": lambda: pl.DataFrame(TABLE).cast(
        {"size": pl.Float32, "legs": pl.UInt8, "coat": pl.Categorical}
    ),
    "polars wide": lambda: pl.DataFrame(TABLE).cast({"size": pl.Decimal(9, 2), "legs": pl.Int128}),
    "polars chunks": lambda: pl.concat([pl.DataFrame(TABLE)] * 2, rechunk=False)[6:],
    "arrow": lambda: pa.table(TABLE),
    "arrow chunks": lambda: pa.concat_tables([pa.table(TABLE)[:2], pa.table(TABLE)[2:]]),
    "arrow batch": lambda: pa.record_batch(TABLE),
    "tuples": lambda: {name: tuple(cells) for name, cells in TABLE.items()},
    "arrow columns": lambda: {name: pa.array(cells) for name, cells in TABLE.items()},
    "decimals": lambda: {**TABLE, "legs": [n and Decimal(n) for n in TABLE["legs"]]},
    "dicts": lambda: ROWS,
    "dicts with gaps": lambda: [{k: v for k, v in row.items() if v is not None} for row in ROWS],
    "generator": lambda: iter(ROWS),
}
MATRIX = np.array([[1, 0, 3], [0, 2, 2], [5, 0, 0], [0, 0, 0], [1, 7, 0], [2, 1, 1]])


def assert_same(model, X, expected, expected_X):
    assert model.families_ == expected.families_
    assert_close(model.predict_joint_log_proba(X), expected.predict_joint_log_proba(expected_X))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", FRAMES)
def test_every_kind_of_table_gives_the_same_model(form):
    assert_same(naive().fit(FRAMES[form](), Y), FRAMES[form](), naive().fit(TABLE, Y), TABLE)


@pytest.mark.parametrize("spell", [str, lambda path: path, tb.read, lambda path: [path]])
def test_a_file_gives_the_same_model_as_its_frame(tmp_path, spell):
    weights = [1, 2, 0.5, 1, 1, 3]
    pl.DataFrame({**TABLE, "y": Y, "w": weights}, strict=False).write_csv(tmp_path / "t.csv")
    path = spell(tmp_path / "t.csv")
    assert_same(naive().fit(path, "y", "w"), path, naive().fit(TABLE, Y, weights), TABLE)


def test_columns_match_by_name_and_extra_ones_are_ignored():
    model = naive().fit(TABLE, Y)
    assert_same(model, {"extra": Y, **dict(reversed(TABLE.items()))}, model, TABLE)
    assert_same(model, [list(row.values()) for row in ROWS], model, TABLE)


def test_a_row_of_a_frame_is_a_single_row():
    model = naive().fit(TABLE, Y)
    for i, expected in enumerate(model.predict_proba(TABLE)):
        for row in (
            pd.DataFrame(TABLE).iloc[i],
            pl.DataFrame(TABLE)[i],
            pa.table(TABLE)[i : i + 1],
        ):
            assert_close(list(model.predict_proba_one(row).values()), expected)


def arrays():
    frozen = MATRIX.astype(float)
    frozen.flags.writeable = False
    kinds = ["f2", "f4", ">f8", "g", "i1", "u2", ">i4", "u8", object]
    yield from (MATRIX.astype(kind) for kind in kinds)
    yield from (frozen, np.asfortranarray(frozen), frozen[::-1, ::-1].copy()[::-1, ::-1])
    yield from (frozen.repeat(2, axis=1)[:, ::2], np.ma.array(frozen), pd.DataFrame(MATRIX))
    for form in ("csr", "csc", "coo", "lil", "dok", "bsr", "dia"):
        yield sparse.csr_array(MATRIX).asformat(form)
    yield from (sparse.csr_matrix(MATRIX.astype("f4")), sparse.csr_matrix(MATRIX).todense())
    # Each cell is stored twice, out of order, and zeros are stored too.
    halves = np.tile(MATRIX[:, ::-1] / 2, 2).ravel()
    yield sparse.csr_array((halves, np.tile([2, 1, 0], 12), np.arange(0, 37, 6)))


@pytest.mark.parametrize(
    "family",
    [tb.Gaussian(), tb.Kernel(), tb.Bernoulli(), tb.Categorical(), tb.Multinomial()],
    ids=repr,
)
def test_every_kind_of_matrix_gives_the_same_model(family):
    expected = naive(family).fit(MATRIX.tolist(), Y)
    for X in arrays():
        assert_same(naive(family).fit(X, Y), X, expected, MATRIX.tolist())


@pytest.mark.parametrize("family", [tb.Bernoulli(), tb.Multinomial(), tb.Gaussian()], ids=repr)
def test_a_gap_in_a_sparse_matrix_is_a_missing_cell(family):
    X = np.where(MATRIX == 2, np.nan, MATRIX)
    gappy = sparse.csr_array(X)
    assert_same(naive(family).fit(gappy, Y), gappy, naive(family).fit(X, Y), X)


@pytest.mark.parametrize("form", [tuple, np.array, pd.Series, pl.Series, pa.array, iter])
def test_every_kind_of_sequence_serves_for_documents_labels_and_weights(form):
    notes, weights = [note or "" for note in TABLE["note"]], [1, 2, 1, 3, 1, 1]
    model = naive().fit(form(notes), form(Y), form(weights))
    assert list(model.classes_) == ["p", "q"]
    assert_same(model, form(notes), naive(tb.Text()).fit(notes, Y, weights), notes)


@pytest.mark.parametrize(
    "nothing",
    [[], {name: [] for name in TABLE}, pd.DataFrame(TABLE)[:0], pl.DataFrame(TABLE)[:0]],
    ids=["list", "dict", "pandas", "polars"],
)
def test_no_rows_give_no_predictions_and_teach_nothing(nothing):
    model = naive().partial_fit(nothing, []).partial_fit(TABLE, Y).partial_fit(nothing, [])
    assert_same(model, TABLE, naive().fit(TABLE, Y), TABLE)
    assert model.predict_proba(nothing).shape == (0, 2)
    assert model.predict(nothing).shape == model.predict(nothing, unsure_below=0.5).shape == (0,)


@pytest.mark.parametrize(
    "cells",
    [
        [2**60 + 1, 2**60 + 2, None],
        [0.1, 1e-7, None],
        [datetime.date(2020, 1, 2), datetime.date(2021, 3, 4), None],
        [datetime.datetime(2020, 1, 2, 3, 4, 5), datetime.datetime(2021, 3, 4, 0, 0, 0, 500), None],
    ],
    ids=["long codes", "fractions", "dates", "times"],
)
def test_categories_match_across_libraries(cells):
    model = naive(tb.Categorical(alpha=0)).fit({"c": cells}, list("abb"))
    for column in (pl.Series(cells), pa.array(cells), pd.array(cells), np.array(cells)):
        assert_close(model.predict_proba({"c": column}), [[1, 0], [0, 1], [1 / 3, 2 / 3]])


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
def test_times_match_whatever_their_unit(unit):
    times = [datetime.datetime(2020, 1, 2), datetime.datetime(2020, 1, 2, 0, 0, 0, 5000)]
    model = naive(tb.Categorical(alpha=0)).fit({"c": times}, ["a", "b"])
    array = np.array(times, f"M8[{unit}]")
    for column in (array, pd.Series(array), pl.Series(array)):
        assert_close(model.predict_proba({"c": column}), np.eye(2))
    assert list(naive().fit([[1], [2]], array).classes_) == list(map(str, times))


def test_decimals_are_numbers_unless_a_float_would_blur_them():
    codes = [Decimal("1.50"), Decimal(2**60 + 1), Decimal(2**60 + 2)]
    model = naive(tb.Categorical(alpha=0)).fit({"c": codes}, list("abc"))
    assert_close(model.predict_proba({"c": [1.5, 2**60 + 1, 2**60 + 2]}), np.eye(3))
