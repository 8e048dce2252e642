import gzip
import io
import os
import random
import threading

import pytest

from tallybayes.data.files import Wanted, chunks, read
from tallybayes.errors import DataError

CONTENT = b"n,word\n" + b"".join(b"%d,x\n" % n for n in range(100))
ROWS = [(str(n), "x") for n in range(100)]


def rows(stream):
    return [row for chunk in stream for row in chunk.frame.rows()]


def test_gzip_is_recognised_by_content(table):
    assert table(gzip.compress(CONTENT[:50]) + gzip.compress(CONTENT[50:]))[1:] == ROWS


def test_gzip_comes_in_bounded_chunks_with_rising_progress(stream, small_chunks):
    found = stream(gzip.compress(CONTENT))
    done = [chunk.done for chunk in found]
    assert max(chunk.frame.height for chunk in found) < 40
    assert done == sorted(done)
    assert done[-1] == 1


def test_a_cut_off_gzip_is_refused(table):
    with pytest.raises(DataError, match=r"data\.csv is cut off"):
        table(gzip.compress(CONTENT)[:-20])


def test_a_damaged_gzip_is_refused(table):
    with pytest.raises(DataError, match=r"data\.csv is a damaged gzip"):
        table(gzip.compress(CONTENT)[:-8] + bytes(8))


def test_passes_over_standard_input_may_overlap(monkeypatch, small_chunks):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CONTENT))))
    file = read("-")
    paused = chunks(file, Wanted())
    first = next(paused)
    assert rows(chunks(file, Wanted())) == rows([first, *paused]) == ROWS
    assert first.locate(0) == "line 2 of standard input"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes here")
def test_a_named_pipe_can_be_read_twice(tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    threading.Thread(target=path.write_bytes, args=[CONTENT], daemon=True).start()
    file = read(path)
    assert rows(chunks(file, Wanted())) == rows(chunks(file, Wanted())) == ROWS


@pytest.mark.parametrize("text", ["absent.csv", "win\ncash", "word " * 5000, "a\0b", "", "\ud800"])
def test_a_string_that_names_no_file_points_to_predict_one(text):
    with pytest.raises(DataError, match=r"^no such file.*predict_one") as raised:
        rows(chunks(read(text), Wanted()))
    assert len(str(raised.value)) < 300
    assert str(raised.value).isprintable()


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(DataError, match="is a folder"):
        rows(chunks(read(tmp_path), Wanted()))


@pytest.mark.parametrize("content", ["", "\n \r\n", "\ufeff", ",,\n,,\n", gzip.compress(b"")])
def test_an_empty_file_is_refused(table, content):
    with pytest.raises(DataError, match=r"data\.csv is empty"):
        table(content)


@pytest.mark.parametrize("content", [random.Random(0).randbytes(5000), b"PK\3\4" + bytes(99)])
def test_a_binary_file_is_refused(table, content):
    with pytest.raises(DataError, match=r"data\.csv is not a text file"):
        table(content)
