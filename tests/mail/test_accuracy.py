"""The benchmark's quicker trials, where its corpus lies beside the checkout."""

import importlib.util
import json
import random
import re
import shutil
from pathlib import Path

import pytest
from support import needs

ROOT = Path(__file__).parents[2]
CORPUS = ROOT.parent / "shared/data/mail"


@pytest.fixture(scope="module")
def corpus():
    needs(CORPUS.exists(), CORPUS)
    needs(shutil.which("bogofilter") and shutil.which("ifile"), "bogofilter and ifile")
    spec = importlib.util.spec_from_file_location("mail_benchmark", ROOT / "benchmarks/mail.py")
    benchmark = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(benchmark)
    return benchmark, benchmark.read(CORPUS, "train"), benchmark.read(CORPUS, "test")


@pytest.fixture(autouse=True)
def _scratch(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))


def test_later_mail_is_ranked_and_sorted_better_than_by_bogofilter(corpus):
    benchmark, train, test = corpus
    ours, peers = (
        benchmark.on_splits(program, [(train, test)]) for program in benchmark.DEFAULT_CUTOFFS
    )
    assert ours[0] <= peers[0] / 2
    assert ours[1] <= peers[1]
    assert sum(ours[2:]) < sum(peers[2:])


@pytest.mark.parametrize("learnt", [20, 100])
def test_a_young_filter_calls_no_good_mail_spam(corpus, learnt):
    benchmark, train, test = corpus
    few = random.Random(1).sample(train, learnt)
    assert benchmark.on_splits(benchmark.OURS, [(few, test)])[1] == 0


def test_folders_are_sorted_no_worse_than_by_ifile(corpus, capsys):
    benchmark, train, test = corpus
    benchmark.folders(json.loads((CORPUS / "folders.json").read_text()), train, test)
    right = dict(re.findall(r"\| (\w+) \| (\d+) \|", capsys.readouterr().out))
    assert int(right["ours"]) >= int(right["ifile"])
