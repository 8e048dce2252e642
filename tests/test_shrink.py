import pytest
from support import assert_close, naive

import tallybayes as tb

NOTES = ["tea tea tea rye", "tea tea oat", "jam jam jam fig", "jam jam tea"]
KINDS = ["cup", "cup", "jar", "jar"]


def test_a_shrunk_naive_model_is_the_model_of_the_commonest_words():
    kept = naive().fit(["tea tea tea", "tea tea", "jam jam jam", "jam jam tea"], KINDS)
    shrunk = naive().fit(NOTES, KINDS).shrink(2)
    assert_close(shrunk.predict_proba(NOTES), kept.predict_proba(NOTES))


def test_a_shrunk_tuned_model_is_smaller_and_leaves_the_whole_one_alone(tmp_path):
    model = tb.NaiveBayes().fit(NOTES, KINDS)
    before = model.predict_proba(NOTES)
    model.shrink(30).save(tmp_path / "small")
    model.save(tmp_path / "whole")
    assert (tmp_path / "small").stat().st_size < (tmp_path / "whole").stat().st_size
    assert list(tb.load(tmp_path / "small").predict(NOTES)) == KINDS
    assert_close(model.predict_proba(NOTES), before, tolerance=0)
    assert_close(model.shrink().predict_proba(NOTES), before, tolerance=0)


@pytest.mark.parametrize("call", ["partial_fit", "unlearn", "tune"])
def test_a_shrunk_model_only_predicts_even_once_saved(tmp_path, call):
    tb.NaiveBayes().fit(NOTES, KINDS).shrink(30).save(tmp_path / "small")
    with pytest.raises(tb.DataError, match="shrunk"):
        getattr(tb.load(tmp_path / "small"), call)(NOTES, KINDS)


def test_a_shrunk_model_does_not_merge():
    model = naive().fit(NOTES, KINDS)
    with pytest.raises(tb.DataError, match="shrunk"):
        model.merge(model.shrink(2))
