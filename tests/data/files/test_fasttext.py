import pytest

from tallybayes.errors import DataError


def test_the_label_may_be_anywhere_or_absent(table):
    found = table('__label__007 win, "cash"\n\nlunch?\t__label__NA\nno label\n')
    assert found == [
        ("label", "text"),
        ("007", 'win, "cash"'),
        ("NA", "lunch?"),
        (None, "no label"),
    ]


def test_the_text_takes_the_name_of_the_models_column(table):
    assert table("__label__a hi\n", text="body")[0] == ("label", "body")


def test_several_labels_are_refused_by_line(table):
    with pytest.raises(DataError, match=r"line 3 of .* several labels"):
        table("__label__a x\n\n__label__a __label__b y\n")
