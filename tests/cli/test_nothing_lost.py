"""Real processes that are killed, or that run out of disk, while they work on a model."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import tallybayes as tb

PROGRAM = [sys.executable, "-c", "import sys, tallybayes.cli; sys.exit(tallybayes.cli.main())"]
COMMANDS = [
    "train words.csv --target label --method naive --column text=text -o m.tb",
    "learn m.tb words.csv",
    "unlearn m.tb words.csv",
]

# For each line that it is sent, it forks a command, which gets SIGKILL at that moment. Moments are
# the calls and returns of the saving code. It answers with the exit status.
KILLER = """
import os, signal, sys
import polars, tallybayes.cli.inputs
from tallybayes.cli import main

def watch(frame, event, argument):
    global moment
    moment -= frame.f_code.co_name in ("save", "replacing", "_scratch")
    if moment < 0:
        os.kill(os.getpid(), signal.SIGKILL)

def watched(model, path, save=tallybayes.NaiveBayes.save):
    sys.setprofile(watch)
    save(model, path)

tallybayes.NaiveBayes.save = watched
for line in sys.stdin:
    if not (child := os.fork()):
        moment = int(line)
        os._exit(main(sys.argv[1:]))
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


@pytest.fixture
def old(shell):
    """The bytes of m.tb, which is larger than a write buffer."""
    shell.write("words.csv", "text,label\n" + "".join(f"word{i},{i % 2}\n" for i in range(3000)))
    shell(f"{COMMANDS[0]} words.csv")
    return Path("m.tb").read_bytes()


def scratch_files():
    return list(Path().glob(".m.tb.*"))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_kill_at_any_moment_leaves_the_old_model_or_the_new(shell, old, command):
    model = Path("m.tb")
    shell(command)
    new, left, written = model.read_bytes(), [], set()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", KILLER, *command.split()], **pipes) as killer:
        for moment in range(1000):
            model.write_bytes(old)
            print(moment, file=killer.stdin, flush=True)
            status = int(killer.stdout.readline())
            left.append({old: "old", new: "new"}.get(model.read_bytes(), "torn"))
            written |= {path.stat().st_size for path in scratch_files()}
            assert len(scratch_files()) <= 1
            if status != -signal.SIGKILL:
                break
    assert (status, scratch_files()) == (0, [])
    assert left == ["old"] * left.count("old") + ["new"] * left.count("new")
    assert left.count("old") > 10 and left.count("new") > 1
    assert {0, len(new)} <= written


@pytest.mark.parametrize("command", COMMANDS)
def test_a_kill_in_mid_write_leaves_the_old_model_and_a_later_writer_tidies_up(shell, old, command):
    # The limit stops the write part of the way, and its signal is answered with SIGKILL.
    kill = "import os, signal; signal.signal(signal.SIGXFSZ, lambda *_: os.kill(os.getpid(), 9)); "
    assert limited([*PROGRAM[:2], kill + PROGRAM[2], *command.split()]).returncode == -9
    assert Path("m.tb").read_bytes() == old
    assert [path.stat().st_size for path in scratch_files()] == [LIMIT]
    shell(command)
    assert scratch_files() == []


LIMIT = 1000


def limited(argv):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (LIMIT, LIMIT))

    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(argv, preexec_fn=limit, env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("command", "output"),
    [(command, "m.tb") for command in COMMANDS]
    + [(f"predict m.tb words.csv --keep text -o {o}", o) for o in ("p.parquet", "p.csv.gz")],
)
def test_a_full_disk_gets_one_line_and_changes_no_file(shell, old, command, output):
    before = shell.files()
    done = limited([*PROGRAM, *command.split()])
    assert (done.returncode, done.stderr) == (2, f"tallybayes: {output}: File too large\n")
    assert shell.files() == before


def test_learning_at_once_into_a_tuned_model_loses_no_rows(shell):
    shell("train a.csv b.csv --target label -o m.tb")
    expected = tb.load("m.tb")
    names = ["a.csv", "b.csv", "a.csv", "a.csv"]
    processes = [subprocess.Popen([*PROGRAM, "learn", "m.tb", name]) for name in names]
    expected.partial_fit(list(map(Path, names)), "label")
    assert [process.wait() for process in processes] == [0] * 4
    assert "18 rows" in repr(learnt := tb.load("m.tb"))
    assert learnt.predict_proba("new.csv") == pytest.approx(expected.predict_proba("new.csv"))
