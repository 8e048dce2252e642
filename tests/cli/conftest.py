import csv
import io
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest

from tallybayes.cli import main

# The textbook's two classes: at (4, 4), P(a) is 0.731059.
FILES = {
    "a.csv": "x,y,label\n1,5,a\n2,6,a\n3,7,a\n",
    "b.csv": "x,y,label\n6,2,b\n7,3,b\n8,4,b\n",
    "new.csv": "id,y,x\n007,4,4\n008,3,7\n",
}


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.reader(io.StringIO(self.out, newline="")))


class Shell:
    """Runs commands in this process, in a folder of their own."""

    def __init__(self, capsys):
        self._capsys = capsys

    def run(self, command):
        return Result(main(shlex.split(command)), *self._capsys.readouterr())

    def __call__(self, command):
        result = self.run(command)
        assert result.status == 0, result.err
        return result

    def train(self, text, flags=""):
        self.write("train.csv", text)
        return self(f"train train.csv --target label --method naive -o m.tb {flags}")

    def write(self, name, text):
        Path(name).write_bytes(text.encode())

    def refuses(self, command, cause):
        before = self.files()
        result = self.run(command)
        assert (result.status, result.out) == (2, "")
        assert cause in result.err
        assert result.err.endswith("\n") and result.err[:-1].isprintable()
        assert self.files() == before

    def files(self):
        return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    """With FILES, and m.tb trained on the first two."""
    monkeypatch.chdir(tmp_path)
    shell = Shell(capsys)
    for name, text in FILES.items():
        shell.write(name, text)
    shell("train a.csv b.csv --target label --method naive -o m.tb")
    return shell
