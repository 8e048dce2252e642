"""Files as people save them, streamed in chunks of rows."""

from __future__ import annotations

from collections.abc import Iterator

from tallybayes.data.files.chunk import Chunk, Wanted
from tallybayes.data.files.file import File, read

__all__ = ["Chunk", "File", "Wanted", "chunks", "read"]


def chunks(file: File, wanted: Wanted) -> Iterator[Chunk]:
    """Stream a file from its start: at least one chunk, and the same columns in each."""
    # Imported here because it loads Polars, which naming a file should not cost.
    from tallybayes.data.files import formats

    return formats.chunks(file, wanted)
