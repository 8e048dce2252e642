"""MixedNB, and all six estimators inside scikit-learn's tools."""

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer

import tallybayes as tb
import tallybayes.sklearn
from tallybayes.sklearn import MixedNB

Y = np.array(["spam", "ham"] * 15)
TEXTS = [f"{'win cash' if y == 'spam' else 'lunch today'} {i}" for i, y in enumerate(Y)]
COLUMNS = {
    "size": [None if i % 7 == 0 else i / 10 + 5 * (i % 2) for i in range(30)],
    "colour": ["red", "blue", None, "blue", "red", "green"] * 5,
}
INPUTS = {
    "pandas": pd.DataFrame(COLUMNS),
    "polars": pl.DataFrame(COLUMNS),
    "rows": list(map(list, zip(*COLUMNS.values(), strict=True))),
    "objects": pd.DataFrame(COLUMNS).to_numpy(),
    "dicts": pl.DataFrame(COLUMNS).to_dicts(),
    "texts": TEXTS,
    "array of texts": np.array(TEXTS),
    "series of texts": pd.Series(TEXTS),
    "sparse": sparse.csr_array(np.tile([[3, 0, 1], [0, 2, 1]], (15, 1))),
}


@pytest.mark.parametrize("X", INPUTS.values(), ids=INPUTS)
def test_it_answers_as_naive_bayes_does(X):
    estimator = MixedNB().fit(X, Y)
    assert_allclose(estimator.predict_proba(X), tb.NaiveBayes().fit(X, Y).predict_proba(X))
    assert_array_equal(estimator.predict(X), Y, strict=True)
    assert cross_val_score(estimator, X, Y, cv=2).mean() > 0.8


def test_the_parameters_reach_the_model():
    X, options = INPUTS["pandas"], {"method": "naive", "priors": {"spam": 1, "ham": 9}}
    estimator = clone(MixedNB({"size": tb.Gaussian(ddof=0)}, **options)).fit(X, Y)
    model = tb.NaiveBayes({"size": tb.Gaussian(ddof=0)}, **options).fit(X, Y)
    assert estimator.feature_names_in_.tolist() == ["size", "colour"]
    assert estimator.model_.families_ == model.families_
    assert_allclose(estimator.predict_joint_log_proba(X), model.predict_joint_log_proba(X))


def test_partial_fit_takes_classes_named_early_and_new_ones():
    estimator = MixedNB(method="naive").partial_fit(TEXTS, Y, classes=["bill", "ham", "spam"])
    assert estimator.predict_proba(["win cash"])[0, 0] == 0
    assert estimator.predict(["win cash"]).tolist() == ["spam"]
    estimator.partial_fit(["invoice due"] * 5 + ["parcel sent"] * 5, ["bill"] * 5 + ["post"] * 5)
    assert estimator.classes_.tolist() == ["bill", "ham", "post", "spam"]
    assert estimator.predict(["invoice due", "parcel sent"]).tolist() == ["bill", "post"]


def test_a_refit_on_documents_forgets_the_tables_width():
    estimator = MixedNB().fit(INPUTS["pandas"], Y).fit(TEXTS, Y)
    assert estimator.predict(["lunch today"]).tolist() == ["ham"]


@pytest.mark.parametrize("name", tallybayes.sklearn.__all__)
def test_each_estimator_works_in_a_search_a_calibrator_and_a_file(name, tmp_path):
    X, y = load_iris(return_X_y=True)
    estimator = getattr(tallybayes.sklearn, name)()
    option = {"GaussianNB": "var_smoothing", "MixedNB": "n_jobs"}.get(name, "alpha")
    bins = KBinsDiscretizer(3, encode="onehot-dense", strategy="uniform")
    grid = {f"{name.lower()}__{option}": [1, 2]}
    search = GridSearchCV(make_pipeline(bins, estimator), grid, cv=2, error_score="raise")
    model = CalibratedClassifierCV(search.fit(X, y).best_estimator_, cv=2).fit(X, y)
    assert model.score(X, y) > 0.85
    joblib.dump(model, tmp_path / "model")
    loaded = joblib.load(tmp_path / "model", mmap_mode="r")
    assert_allclose(loaded.predict_proba(X), model.predict_proba(X))
