import pytest

import tallybayes as tb
from tallybayes.data.files import Wanted, chunks, read


@pytest.fixture
def folder(tmp_path):
    documents = {
        "spam/2020/b.txt": "win cash".encode("utf-16"),
        "spam/a": b"",
        "ham/c.txt": b"lunch,\nat noon?",
        "ham/.DS_Store": bytes(99),
        ".git/config": b"x",
        "README": b"about",
    }
    for name, content in documents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    (tmp_path / "ham/loop").symlink_to(tmp_path)
    return tmp_path


def rows(path, *names):
    return [row for chunk in chunks(read(path), Wanted(names)) for row in chunk.frame.rows()]


def test_sub_folders_are_classes(folder, monkeypatch):
    monkeypatch.setattr("tallybayes.data.files.limits.CHUNK_BYTES", 16)
    assert rows(folder, "label") == [
        ("ham", "lunch,\nat noon?"),
        ("spam", "win cash"),
        ("spam", ""),
    ]


def test_a_flat_folder_gives_paths_on_request(folder):
    assert rows(folder / "spam/2020", "path") == [(str(folder / "spam/2020/b.txt"), "win cash")]


def test_only_the_text_is_learnt(folder):
    model = tb.NaiveBayes(method="naive").fit(folder, "label")
    assert list(model.families_) == ["text"]
    assert list(model.predict(folder / "spam/2020")) == ["spam"]


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(tb.DataError, match="no documents"):
        rows(tmp_path)
