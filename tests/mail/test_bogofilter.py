import re
import shutil
import subprocess

import pytest
from mail.letters import BIN, ENVELOPE, bogo, letter, mbox, run, tally
from support import needs

OURS = BIN / "tallybayes-bogofilter"
INPUTS = {
    "spam": letter("spam"),
    "ham": letter("ham"),
    "crlf": letter("ham", 1).replace(b"\n", b"\r\n"),
    "odd": b"X-Odd: zzz\n\nqqqq\n",
    "spams": mbox(letter("spam", n) for n in range(1, 400)),
    "hams": mbox(letter("ham", n) for n in range(2, 400)),
    "two": mbox([letter("spam", 500), letter("ham", 500)]),
    "names": b"spam\nham\n",
    "none": b"",
}
SCRIPT = """
spams -s
hams -n -M -v
spam
ham
odd
ham -e
spam -v
ham -t
odd -T
spam -TT
spam -p
crlf -p -e
odd -u -e -p
spam -u -e -p
two -M -T
two -M -p
names -T -b
none -v -B spam ham
none -TT -B ham spam
none -t -B spam odd
none -M -T -B two
none -I ham -T
odd -T -o 0.9,0
odd -T -o 0.1,0.05
odd -T -o ,0.9
ham --register-spam --unicode=yes
ham -Sn
ham -Ns -v
ham --unregister-spam
ham --register-ham
ham --unregister-nonspam
ham -s -n
ham -u -s
"""


def shape(output):
    """Numbers differ, but not how they are written."""
    output = re.sub(rb"version=[\d.]+|# \d+ words", b"", output)
    return re.sub(rb"\b[01]\.(\d{16}|\d{6})\b", lambda m: b"<%d>" % len(m[1]), output)


def test_the_same_calls_give_the_statuses_and_formats_of_bogofilter(tmp_path):
    needs(shutil.which("bogofilter"), "bogofilter")
    for name, data in INPUTS.items():
        (tmp_path / name).write_bytes(data)
    for line in SCRIPT.strip().splitlines():
        name, *flags = line.split()
        results = []
        for program in ("bogofilter", OURS):
            done = run(program, "-C", "-d", ".", *flags, given=INPUTS[name], cwd=tmp_path)
            out = done.stdout
            if "-T" in flags:  # as short as the number allows
                out = re.sub(rb"(?m)(?<=[SHU] )[\d.e-]+$", b"<g>", out)
            results.append((done.returncode, shape(out), shape(done.stderr) * ("-v" in flags)))
        assert results[0] == results[1], line


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-R", "-R is not supported"),
        ("--robs=0.1", "--robs is not supported"),
        ("-vv", "-vv is not supported"),
        ("--unicode=no", "--unicode"),
        ("-o 2", "numbers from 0 to 1"),
        ("-o nan", "numbers from 0 to 1"),
        ("-I", "-I needs a value"),
        ("-e -B nowhere", "nowhere: No such file"),
    ],
)
def test_what_we_lack_is_refused_by_name(tmp_path, flags, words):
    done = bogo(tmp_path, *flags.split())
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (3, b"", 1)
    assert words in done.stderr.decode()


def test_the_version_and_an_absent_database_are_no_errors(tmp_path):
    assert b"bogofilter version" in bogo(tmp_path, "-V").stdout
    done = bogo(tmp_path / "none", "-T", given=letter("spam"))
    assert (done.returncode, done.stdout) == (2, b"U 0.5\n")


def test_updating_learns_sure_verdicts_and_never_overrules_the_user(db):
    bogo(db, "-n", given=letter("spam", 1))
    for data in (letter("spam", 1), letter("spam", 2), letter("spam", 2), INPUTS["odd"]):
        bogo(db, "-u", "-o", "0.9,0.1", given=data)
    assert tally(db)[0] == {"spam": 401, "ham": 401}


def test_a_from_line_in_the_body_is_still_one_message(tmp_path):
    bogo(tmp_path, "-s", given=ENVELOPE + letter("spam") + b"\nFrom now on\nyou win\n")
    assert tally(tmp_path)[0] == {"spam": 1}


def test_each_name_is_answered_before_the_next_is_sent(db, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": tmp_path, "bufsize": 0}
    with subprocess.Popen(["timeout", "30", OURS, "-d", db, "-T", "-b"], **pipes) as process:
        for kind in (b"spam", b"ham"):
            (tmp_path / kind.decode()).write_bytes(letter(kind.decode()))
            process.stdin.write(kind + b"\n")
            assert process.stdout.readline().split()[:2] == [kind, kind[:1].upper()]
    assert process.returncode == 1
