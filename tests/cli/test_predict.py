import sys
from pathlib import Path

import pytest

from tallybayes.data.files import limits


def test_the_columns_are_prediction_probabilities_and_kept_cells(shell):
    header, first, second = shell("predict m.tb new.csv --proba --keep id --keep id").rows
    assert header == ["prediction", "probability", "p_a", "p_b", "id"]
    assert (first[0], first[4], second[0], second[4]) == ("a", "007", "b", "008")
    assert list(map(float, first[1:4])) == pytest.approx([0.731059, 0.731059, 0.268941], abs=1e-6)


def test_a_file_gets_what_standard_output_would(shell):
    assert shell("predict m.tb new.csv -o out.csv").out == ""
    assert Path("out.csv").read_text() == shell("predict m.tb new.csv").out


def test_no_rows_give_only_the_header(shell):
    shell.write("new.csv", "x,y\n")
    assert shell("predict m.tb new.csv").out == "prediction,probability\n"


@pytest.mark.parametrize(
    ("flags", "label", "probability"),
    [
        ("--unsure-below 0.7", "a", 0.731059),
        ("--unsure-below 0.8", "", 0.731059),
        ("--cost b:a=2", "a", 0.731059),
        ("--cost b:a=2 --cost a:b=0.5", "b", 0.268941),
        ("--priors a=0.1,b=0.9", "b", 0.768031),
        ("--priors uniform", "a", 0.731059),
    ],
)
def test_decisions_change_the_answer(shell, flags, label, probability):
    row = shell(f"predict m.tb new.csv {flags}").rows[1]
    assert (row[0], float(row[1])) == (label, pytest.approx(probability, abs=1e-6))


def test_priors_and_costs_name_classes_that_hold_their_punctuation(shell):
    shell.train('x,label\n1,<=50K\n1,"p:q,r"\n')
    assert shell("predict m.tb new.csv --priors <=50K=1,p:q,r=3").rows[1][0] == "p:q,r"
    assert shell("predict m.tb new.csv --cost p:q,r:<=50K=3").rows[1][0] == "p:q,r"
    assert shell("predict m.tb new.csv --cost <=50K:p:q,r=3").rows[1][0] == "<=50K"


def test_many_chunks_have_one_header_and_a_late_fault_spares_the_old_output(shell, monkeypatch):
    monkeypatch.setattr(limits, "CHUNK_BYTES", 512)
    monkeypatch.setattr(limits, "SAMPLE_BYTES", 512)
    text = "id,x,y\n" + "".join(f"{i},4,4\n" for i in range(1000))
    shell.write("long.csv", text)
    ids = [row[2] for row in shell("predict m.tb long.csv --keep id").rows]
    assert ids == ["id", *map(str, range(1000))]
    shell.write("long.csv", text + "1000,tall,4\n")
    shell.refuses("predict m.tb long.csv -o a.csv", "line 1002")


def kept(shell, cells, flags=""):
    quoted = [cell.replace('"', '""') for cell in cells]
    shell.write("new.csv", "x,y,note\n" + "".join(f'4,4,"{cell}"\n' for cell in quoted))
    return [row[2] for row in shell(f"predict m.tb new.csv --keep note {flags}").rows[1:]]


def test_kept_cells_stay_as_written(shell):
    cells = [
        "1.50",
        "NA",
        "",
        'a "b", c',
        "two\nlines",
        "-3",
        "-1.234,5",
        "+1e-5",
        "-5%",
        "-",
        "天",
    ]
    assert kept(shell, cells) == cells


def test_formulas_get_an_apostrophe_unless_allowed(shell):
    cells = ["=1+1", "+A1", "-1+1", "@SUM(A1)", "-A1", "-1\n+A1"]
    assert kept(shell, cells) == [f"'{cell}" for cell in cells]
    assert kept(shell, cells, "--allow-formulas") == cells


def test_labels_and_headers_that_are_formulas_get_an_apostrophe(shell):
    shell.train("=x,label\n1,=1+1\n2,=1+1\n8,-1\n9,-1\n")
    header, *rows = shell("predict m.tb train.csv --keep =x").rows
    assert header[2] == "'=x"
    assert [row[0] for row in rows] == ["'=1+1", "'=1+1", "-1", "-1"]


def test_control_characters_are_spelt_out_only_on_a_terminal(shell, monkeypatch):
    cells = ["a\x1b[2Jb", "c\x9bd\u202ee"]
    assert kept(shell, cells) == cells
    monkeypatch.setattr(sys.stdout.buffer, "isatty", lambda: True)
    assert kept(shell, cells) == [r"a\x1b[2Jb", r"c\x9bd\u202ee"]


def test_a_kept_column_cannot_share_a_name_with_the_answer(shell):
    shell.write("new.csv", "x,y,prediction\n4,4,b\n")
    shell.refuses("predict m.tb new.csv --keep prediction", "cannot keep 'prediction'")


@pytest.mark.parametrize("footer", ["Total,11,7", "Source: a survey,,", "```"])
def test_a_footer_gets_a_note(shell, footer):
    assert not shell("predict m.tb new.csv").err
    shell.write("footed.csv", f"id,y,x\na,4,4\nb,7,3\n{footer}\n")
    assert "line 4 of footed.csv looks like a total" in shell("predict m.tb footed.csv").err


@pytest.mark.parametrize("spelling", ["NEW YORK", "New\xa0York", "New  York"])
def test_a_category_in_another_spelling_gets_a_note(shell, spelling):
    shell.train("city,label\n" + "New York,a\nRome,b\n" * 3)
    shell.write("cities.csv", "city\nRome\nOslo\n")
    assert not shell("predict m.tb cities.csv").err
    shell.write("cities.csv", f"city\nRome\n{spelling}\n")
    assert "knows it only as 'New York'" in shell("predict m.tb cities.csv").err
