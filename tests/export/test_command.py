"""tallybayes export"""

import sys
from pathlib import Path

import pytest
from cli.conftest import shell as shell

from tallybayes import load
from tallybayes.export import to_onnx, to_sql


def test_sql_goes_to_a_file_or_to_standard_output(shell):
    shell("export m.tb --to sql -o m.sql")
    assert Path("m.sql").read_text() == to_sql(load("m.tb"), "data") + "\n"
    shown = shell("export m.tb --to sql --dialect duckdb --schema s --table t --keep a --keep b")
    assert shown.out == to_sql(load("m.tb"), ("s", "t"), "duckdb", ["a", "b"]) + "\n"


def test_onnx_goes_to_a_file(shell):
    shell("export m.tb --to onnx -o m.onnx")
    assert Path("m.onnx").read_bytes() == to_onnx(load("m.tb")).SerializeToString()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--to onnx", "needs -o"),
        ("--to onnx -o m.onnx --keep id", "--keep is only"),
        ("--to sql -o m.tb", "also an input"),
        ("--to sql -o a.sql --keep prediction", "'prediction'"),
        ("--to sql -o absent/m.sql", "folder"),
    ],
)
def test_a_refusal_is_one_line_and_changes_no_file(shell, flags, cause):
    shell.refuses(f"export m.tb {flags}", cause)


def test_a_missing_extra_is_named(shell, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "tallybayes.export.onnx.model", raising=False)
    shell.refuses("export m.tb --to onnx -o m.onnx", "tallybayes[onnx]")
