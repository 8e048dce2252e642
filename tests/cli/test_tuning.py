import fcntl
import json
import threading
from pathlib import Path

import pytest
from support import assert_close, naive

import tallybayes as tb
from tallybayes.cli import main

BOTH = [Path("a.csv"), Path("b.csv")]


def test_tuning_on_all_rows_equals_training_on_them(shell):
    shell("train a.csv --target label -o m.tb")
    shell("learn m.tb b.csv")
    assert shell("tune m.tb a.csv b.csv").err.startswith("Tuned. m.tb holds 6 rows")
    whole = tb.NaiveBayes().fit(BOTH, "label")
    assert_close(tb.load("m.tb").predict_proba("new.csv"), whole.predict_proba("new.csv"), 1e-5)


def test_tune_refuses_other_methods_and_rows_never_learnt(shell):
    shell.refuses("tune m.tb a.csv", "only the method 'tuned'")
    shell("train a.csv --target label -o m.tb")
    shell.refuses("tune m.tb b.csv", "not learnt")


def test_cross_validate_gives_the_librarys_figures(shell):
    command = "cross-validate a.csv b.csv --target label --method naive --column y=ignore --folds 3"
    expected = tb.cross_validate(naive({"y": None}), BOTH, "label", 3)
    assert json.loads(shell(f"{command} --json").out) == expected.to_dict()
    assert shell(command).out == f"{expected}\n"
    shell.refuses(f"{command} --folds 1", "2 or more")


@pytest.mark.parametrize(
    "command",
    ["train a.csv --target label -o m.tb", "merge m.tb m.tb -o m.tb", "tune m.tb a.csv b.csv"],
)
def test_a_writer_waits_for_whoever_holds_the_model(shell, monkeypatch, command):
    shell("train a.csv b.csv --target label -o m.tb")
    before, asked, flock, statuses = shell.files(), threading.Event(), fcntl.flock, []
    monkeypatch.setattr(fcntl, "flock", lambda *args: (asked.set(), flock(*args)))
    writer = threading.Thread(target=lambda: statuses.append(main(command.split())))
    with Path("m.tb").open("rb") as file:
        flock(file, fcntl.LOCK_EX)
        writer.start()
        assert asked.wait(60)
        assert writer.is_alive() and shell.files() == before
    writer.join()
    assert statuses == [0]
