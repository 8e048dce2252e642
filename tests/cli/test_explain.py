import json

import pytest


def test_explain_takes_the_first_row_unless_told(shell):
    assert shell("explain m.tb new.csv").out.startswith("Answer: a (0.7311), then b (0.2689)")
    told = json.loads(shell("explain m.tb new.csv --row 2 --json").out)
    assert [line["feature"] for line in told["evidence"]] == ["x = 7", "y = 3"]


def test_a_row_is_read_as_predict_reads_it_among_the_others(shell):
    shell.write("comma.csv", "x;y\n4,000;4\n4,5;4\n")
    told = json.loads(shell("explain m.tb comma.csv --json").out)
    assert told["probabilities"]["a"] == pytest.approx(0.731059, abs=1e-6)


def test_a_row_past_the_end_is_refused(shell):
    shell.refuses("explain m.tb new.csv --row 3", "no row 3")
    shell.refuses("explain m.tb new.csv --row 0", "counted from 1")


def test_json_holds_no_infinity(shell):
    out = shell("explain m.tb new.csv --json --priors a=1,b=0").out
    assert json.loads(out, parse_constant=pytest.fail)["prior"] == {"a": 0, "b": -1e300}


def test_summary_prints_what_was_learnt(shell):
    assert "A naive model of 6 rows in 2 classes" in shell("summary m.tb").out
    assert json.loads(shell("summary m.tb --json").out)["columns"][0]["means"] == {"a": 2, "b": 7}
