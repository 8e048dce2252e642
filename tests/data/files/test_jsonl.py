import pytest

import tallybayes as tb


def test_keys_may_be_absent_or_come_late(table, small_chunks):
    found = table('{"a": 1}\n' * 30 + '\n{"b": true, "a": 2.5}')
    assert found == [("a", "b"), *[(1.0, None)] * 30, (2.5, True)]


def test_a_key_of_mixed_types_is_text_throughout(table, small_chunks):
    found = table('{"a": 7}\n' * 30 + '{"a": "007"}\n{"a": true}\n{"a": NaN}\n{"a": {"é": [1]}}')
    assert found[30:] == [("7",), ("007",), ("true",), (None,), ('{"é": [1]}',)]


def test_huge_numbers_and_half_an_emoji_are_read(table):
    found = table('{"id": 123456789012345678901234, "t": "a\\ud83d"}')
    assert found[1] == ("123456789012345678901234", "a?")


@pytest.mark.parametrize("line", ['{"a": }', "[1]", "[" * 100_000, "9" * 5000])
def test_a_bad_line_is_refused_by_its_number(table, line):
    with pytest.raises(tb.DataError, match=r"line 3 of .* JSON"):
        table('{"a": 1}\n\n' + line)


def test_one_json_document_is_refused(table):
    with pytest.raises(tb.DataError, match="one object on each line"):
        table('[\n  {"a": 1},\n  {"a": 2}\n]')


def test_a_key_that_no_row_has_is_missing(tmp_path):
    model = tb.NaiveBayes(method="naive").fit({"a": ["x", "y"], "b": [1, 2]}, ["p", "q"])
    (tmp_path / "new").write_text('{"a": "y", "unused": {"deep": [1]}}\n')
    assert list(model.predict(tmp_path / "new")) == ["q"]
