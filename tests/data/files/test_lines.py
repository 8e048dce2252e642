import pytest


@pytest.mark.parametrize("name", ["new.txt", "new", "new.csv"])
@pytest.mark.parametrize(
    "lines",
    [
        ["win cash, now", "", '"lunch', "a\tb;c", "  ", "# one, two, three"],
        ["send a text now", "call me at 5", "see you at 6"],
        ["hello, you", "well, no"],
        ["1,000 prizes"],
        ["", ""],
    ],
)
def test_every_line_is_a_row_as_written(table, name, lines):
    found = table("\r\n".join([*lines, ""]), ("text",), name=name, text="text")
    assert found == [("text",), *zip(lines)]


def test_a_txt_loses_nothing_to_a_header(table):
    assert table("text\nhi\n", ("text",), name="a.txt", text="text")[1:] == [("text",), ("hi",)]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", 'Text\n"a, b"\n', [("Text",), ("a, b",)]),
        ("a", "text\nhi\n", [("text",), ("hi",)]),
        ("a.txt", "id\ttext\n1\thi\n", [("id", "text"), ("1", "hi")]),
        ("a.csv", "id,body\n1,hi\n", [("id", "body"), ("1", "hi")]),
    ],
)
def test_a_table_stays_a_table(table, name, content, expected):
    assert table(content, ("text",), name=name, text="text") == expected
