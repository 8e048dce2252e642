import polars as pl
import pytest

from tallybayes.data.files import Wanted, chunks, read


@pytest.fixture
def stream(tmp_path):
    """Save content as a file, and return its chunks."""

    def stream(content, names=(), *, name="data.csv", text=None, numbers=(), **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(chunks(read(path, **options), Wanted(names, text, set(numbers))))

    return stream


@pytest.fixture
def table(stream):
    """Save content, and return what is read: the column names, then each row."""

    def table(content, names=(), **options):
        found = stream(content, names, **options)
        frame = pl.concat((chunk.frame for chunk in found), how="vertical_relaxed")
        assert found[0].typed or set(frame.dtypes) == {pl.String}
        return [tuple(frame.columns), *frame.rows()]

    return table


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr("tallybayes.data.files.limits.CHUNK_BYTES", 64)
    monkeypatch.setattr("tallybayes.data.files.limits.SAMPLE_BYTES", 128)
