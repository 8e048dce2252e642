import subprocess
import sys
from pathlib import Path

import pytest

from tallybayes.data.files import File, read
from tallybayes.errors import DataError


def test_read_carries_its_options():
    file = read(Path("a.csv"), separator=";", decimal=",", encoding="cp1252", header=False)
    assert file == File("a.csv", ";", ",", "cp1252", False)


@pytest.mark.parametrize("spelling", ["\t", "\\t", "tab"])
def test_a_tab_has_three_spellings(spelling):
    assert read("a", separator=spelling).separator == "\t"


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *[("separator", value) for value in ("", ";;", '"', "\n", 1)],
        *[("encoding", value) for value in ("klingon", "base64", 8)],
        ("decimal", ";"),
        ("header", 0),
    ],
)
def test_a_bad_option_is_refused_by_name(option, value):
    with pytest.raises(DataError, match=option):
        read("a", **{option: value})


def test_only_a_path_is_a_path():
    with pytest.raises(DataError, match="not list"):
        read(["a"])


def test_naming_a_file_loads_no_heavy_library():
    code = "import sys, tallybayes.data.files; assert not {'polars', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
