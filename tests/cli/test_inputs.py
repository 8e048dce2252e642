import io
import json
import sys
from pathlib import Path

import pytest
import xlsxwriter

import tallybayes as tb

DOCUMENTS = {"ham": ["lunch at noon", "see you at lunch"], "spam": ["win cash now", "free cash"]}


@pytest.fixture
def documents(shell):
    """The same documents as a folder, and as fastText lines."""
    for label, texts in DOCUMENTS.items():
        Path("docs", label).mkdir(parents=True)
        for number, text in enumerate(texts):
            shell.write(f"docs/{label}/{number}.txt", text)
    lines = [f"__label__{label} {text}\n" for label in DOCUMENTS for text in DOCUMENTS[label]]
    shell.write("docs.txt", "".join(lines))


@pytest.mark.parametrize("data", ["docs", "docs.txt", "-"])
def test_every_verb_reads_a_folder_and_standard_input_without_a_target(
    shell, documents, monkeypatch, data
):
    def run(command):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(shell.files()[piped])))
        return shell(f"{command} {data}")

    piped = Path("docs.txt")
    assert "ham (2), spam (2)" in run("train -o m.tb --column text=text").err
    assert "ham (4), spam (4)" in run("learn m.tb").err
    assert "ham (2), spam (2)" in run("unlearn m.tb").err
    assert run("tune m.tb").err.startswith("Tuned")
    assert json.loads(run("evaluate m.tb --json").out)["accuracy"] == 1
    assert json.loads(run("cross-validate --method naive --json").out)["rows"] == 4
    assert [row[0] for row in run("predict m.tb").rows[1:]] == ["ham", "ham", "spam", "spam"]


@pytest.mark.parametrize(("sheet", "held"), [("North", "a (1)"), ("2", "b (1)")])
def test_a_sheet_is_chosen_by_name_or_number(shell, sheet, held):
    with xlsxwriter.Workbook("book.xlsx") as book:
        for name, label in (("North", "a"), ("South", "b")):
            page = book.add_worksheet(name)
            page.write_row(0, 0, ["x", "label"])
            page.write_row(1, 0, [1, label])
    command = "train book.xlsx --target label --method naive -o m.tb"
    shell.refuses(command, "--sheet")
    assert held in shell(f"{command} --sheet {sheet}").err


def test_the_order_of_day_and_month_can_be_given(shell):
    shell.train("day,label\n" + "2025-03-04,march\n2025-04-03,april\n" * 9, "--column day=date")
    shell.write("new.csv", "day\n03/04/2025\n")
    assert shell("predict m.tb new.csv --dates day-first").rows[1][0] == "april"
    assert shell("predict m.tb new.csv --dates month-first").rows[1][0] == "march"


def test_a_shrunk_model_is_smaller_and_only_predicts(shell, documents):
    shell("train docs --column text=text --method naive -o m.tb")
    assert "can only predict" in shell("shrink m.tb -o small.tb --features 3").err
    assert Path("small.tb").stat().st_size < Path("m.tb").stat().st_size
    expected = tb.load("m.tb").shrink(features=3).predict_proba_one("cash")
    assert tb.load("small.tb").predict_proba_one("cash") == expected
    shell.refuses("learn small.tb docs", "predict")
    shell.refuses("shrink m.tb -o m.tb", "also an input")
    shell.refuses("shrink m.tb -o small.tb --features 0", "1 or more")


def test_a_model_does_not_replace_a_data_file(shell):
    shell.refuses("train a.csv --target label -o b.csv", "it holds data")


def test_labels_that_differ_only_in_case_get_a_note(shell):
    assert "'Stay' and 'stay' are different" in shell.train("x,label\n1,stay\n2,Stay\n").err
    shell.write("more.csv", "x,label\n3,STAY\n")
    assert "'STAY' are different classes" in shell("learn m.tb more.csv").err


def test_labels_or_values_that_are_all_unknown_get_a_note(shell):
    shell.train("sex,label\n" + "male,0\nfemale,1\n" * 3)
    shell.write("other.csv", "sex,label\nM,no\nF,yes\n")
    notes = shell("evaluate m.tb other.csv").err
    assert "are none of the model's" in notes
    assert "column 'sex' gives no evidence" in notes
