import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import assert_close, naive, refused

import tallybayes as tb

X = [[1.0], [2.0], [8.0], [9.0]]


@pytest.mark.parametrize(
    "form", [list, np.array, pd.Series, pd.Categorical, pd.Index, pd.array, pl.Series, pa.array]
)
@pytest.mark.parametrize("pair", [(10, 9), (2.5, -1.0), (True, False), ("b", "a"), (2**62 + 1, 3)])
def test_labels_are_sorted_and_keep_their_type(form, pair):
    y = [pair[0], pair[0], pair[1], pair[1]]
    model = naive().fit(X, form(y))
    assert [(type(c), c) for c in model.classes_.tolist()] == [(type(c), c) for c in pair[::-1]]
    assert model.predict(X).tolist() == y


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, pl.DataFrame])
def test_labels_may_be_a_table_of_one_column(form):
    y = form(np.array([[3], [3], [4], [4]]))
    assert naive().fit(X, y).predict(X).tolist() == [3, 3, 4, 4]


def test_single_precision_labels_can_name_their_own_priors():
    model = naive().fit(X, np.float32([0.1, 0.1, 0.7, 0.7]))
    priors = dict(zip(model.classes_, [1, 3], strict=True))
    assert model.predict_proba_one([None], priors=priors) == pytest.approx({0.1: 0.25, 0.7: 0.75})


def test_labels_match_by_their_text_and_keep_the_first_type_seen():
    model = naive().fit(X, [1, 1.0, "1", 7]).partial_fit(X, ["7", "007", "1.0", 7.0])
    assert [(type(c), c) for c in model.classes_] == [(int, 1), (int, 7), (str, "007")]
    assert model.predict_proba_one([None]) == pytest.approx({1: 4 / 8, 7: 3 / 8, "007": 1 / 8})
    priors = {"1": 2, 7.0: 1, "007": 1}
    assert_close(model.predict_proba([[None]], priors=priors), [[0.5, 0.25, 0.25]])


def test_labels_that_python_cannot_tell_apart_are_refused():
    model = naive().fit(X, [True, True, False, False])
    with refused(model, "mix True and 1"):
        model.partial_fit(X, [1, 1, 0, 0])


def test_labels_may_be_of_any_size():
    assert naive().fit(X, [1, 1, 10**400, 10**400]).predict([[9]]).tolist() == [10**400]


def test_categories_match_by_their_text():
    model = naive(tb.Categorical(alpha=0)).fit({"c": [7, "007", "é", True]}, list("abcd"))
    asked = [7.0, "7", np.int8(7), "007", "e\u0301", "TRUE"]
    assert list(model.predict({"c": asked})) == list("aaabcd")
    assert [model.predict_one([cell]) for cell in asked] == list("aaabcd")


def test_labels_in_a_file_stay_as_written(tmp_path):
    (tmp_path / "t.csv").write_text('x,y\n1,NA\n2, 08 \n3,"a,""b"""\n4,8\n')
    assert list(naive().fit(tmp_path / "t.csv", "y").classes_) == ["08", "8", "NA", 'a,"b"']


def test_a_target_that_looks_like_an_id_gets_a_warning():
    with pytest.warns(UserWarning, match="60 different values in 60 rows"):
        naive().fit(np.ones((60, 1)), range(60))
