import polars as pl
import pytest

from tallybayes.errors import DataError

HEADER = """% A comment, that's all
@RELATION weather
@attribute 'wind speed' REAL % km/h
@attribute sky{'a, b', clear,50%}
@attribute note string
@data
"""


def test_dense_and_sparse_rows_are_read(table, small_chunks):
    rows = "1.5, 'a, b', 'it\\'s 5 % off' % why\n% no row\n?,50%,'?'\n2 clear x\n"
    assert table(HEADER + rows + '{1 clear, 2 "x, y"}\n{}\n{0 ?}', name="data.arff") == [
        ("wind speed", "sky", "note"),
        (1.5, "a, b", "it's 5 % off"),
        (None, "50%", "?"),
        (2, "clear", "x"),
        (0, "clear", "x, y"),
        (0, "a, b", None),
        (None, "a, b", None),
    ]


def test_nominal_attributes_are_categories(stream):
    (chunk,) = stream("@relation r\n@attribute a {0,1}\n@data\n1\n")
    assert chunk.frame.dtypes == [pl.Enum(["0", "1"])]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,clear", "has 2 values"),
        ("x,clear,a", "'x' is not a number"),
        ("1,fog,a", "'fog' is not among"),
        ("1,clear,'a", "quote"),
        ("1,clear,a,{2}", "weight"),
        ("{3 1}", "index 3"),
        ("{0 1", "not a sparse row"),
        ("{0 1}, {2}", "not a sparse row"),
    ],
)
def test_a_bad_row_is_refused_by_line(table, row, cause):
    with pytest.raises(DataError, match=f"line 8 of .*{cause}"):
        table(f"{HEADER}1,clear,a\n{row}\n")
