"""format-1 holds a database as the first release wrote it. Never write it again.

It has learnt spam.mbox, imported words.txt, and learnt ham.mbox, whose changes are still pending.
"""

import shutil
from pathlib import Path

import pytest
from mail.letters import mail, probabilities, tally

FIXTURE = Path(__file__).with_name("format-1")


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "old")


def test_it_classifies_as_it_did(old):
    given = probabilities(old, "Subject: Prize\n\nclaim your 賞金 before the meeting".encode())
    assert given["spam"] == pytest.approx(0.5399960, abs=1e-6)


def test_it_knows_its_messages_and_unlearns_them_exactly(old, tmp_path):
    assert b"4 had been learnt already" in mail("learn", old, "ham", old / "ham.mbox").stderr
    assert b"imported already" in mail("import", old, old / "words.txt").stderr
    done = mail("unlearn", old, old / "spam.mbox", old / "ham.mbox")
    assert done.stderr == b"unlearnt 8 messages\n"
    mail("import", tmp_path / "new", old / "words.txt")
    assert tally(old) == tally(tmp_path / "new")
