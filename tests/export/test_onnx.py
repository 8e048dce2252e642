"""The graph's inputs and outputs."""

import json

import numpy as np
import polars as pl
import pytest
from export.engines import assert_faithful
from export.samples import fitted
from scipy import sparse
from support import assert_close, naive, refused

import tallybayes as tb
from tallybayes.export import to_onnx


def described(values):
    return [(value.name, value.type, value.shape) for value in values]


def test_each_column_is_an_input_of_doubles_or_strings(onnx):
    session = onnx.session(fitted("tuned")[0])
    kinds = dict.fromkeys(["a", "b", "c", "colour", "flag", "when", "same"], "tensor(double)")
    kinds |= dict.fromkeys(["colour", "when"], "tensor(string)")
    assert described(session.get_inputs()) == [(*item, ["rows"]) for item in kinds.items()]
    assert described(session.get_outputs()) == [
        ("label", "tensor(string)", ["rows"]),
        ("probabilities", "tensor(double)", ["rows", 3]),
    ]
    classes = session.get_modelmeta().custom_metadata_map["classes"]
    assert json.loads(classes) == ["high", "low", "odd"]


@pytest.mark.parametrize("method", ["naive", "tuned", "aode", "tan"])
def test_a_model_of_an_array_takes_one_matrix(onnx, method):
    rng = np.random.default_rng(0)
    X = rng.integers(-2, 4, size=(300, 5)) / [1, 10, 1, 2, 1]
    columns = {1: tb.Categorical(), 2: None, 3: tb.Bernoulli()}
    model = tb.NaiveBayes(columns, method=method).fit(X, (X[:, 0] > 0) ^ (X[:, 1] == 0.1))
    X[:3, 1], X[3], X[4, 2] = [0.15, np.nextafter(0.1, 1), -0.0], np.nan, np.inf
    assert described(onnx.session(model).get_inputs()) == [("X", "tensor(double)", ["rows", 5])]
    assert_faithful(onnx, model, X)


def test_an_array_of_words_takes_an_input_for_each_column(onnx):
    rows = [["p", 1.0], ["p", 2.0], ["q", 6.0], ["q", 8.0]]
    frame = pl.DataFrame(rows, schema=["0", "1"], orient="row")
    assert_faithful(onnx, naive().fit(rows, list("aabb")), frame, rows)


@pytest.mark.parametrize("method", ["naive", "tuned"])
def test_a_model_of_sparse_counts_takes_them_dense(onnx, method):
    rng = np.random.default_rng(0)
    counts = sparse.random_array((60, 30_000), density=0.002, rng=rng, format="csr") * 5
    model = tb.NaiveBayes(method=method).fit(counts, np.arange(60) % 3)
    probabilities = onnx.predict(model, counts[:9].toarray())[1]
    assert_close(probabilities, model.predict_proba(counts[:9]))


def test_names_and_values_stay_text(onnx):
    odd = ["_0", "__1", "_c0", "a|b", "(", "\\E", ".*", "é 😀", "a\0b"]
    frame = pl.DataFrame({name: odd[j:] + odd[:j] for j, name in enumerate(odd[:-1])})
    model = naive(tb.Categorical()).fit(frame, list(range(len(odd))))
    assert_faithful(
        onnx, model, pl.concat([frame, frame[:1].select(pl.all().str.slice(0, 0) + "a")])
    )


@pytest.mark.parametrize("name", ["label", "probabilities", ""])
def test_a_name_that_an_input_cannot_have_is_refused(name):
    with refused(model := naive().fit({name: [1, 2]}, [0, 1]), repr(name), "rename"):
        to_onnx(model)


def test_a_model_without_columns_is_refused():
    with refused(model := naive().fit({"x": [None, None]}, [0, 1]), "no input"):
        to_onnx(model)
