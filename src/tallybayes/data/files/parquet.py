"""Stream a Parquet file, with its own types."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import polars as pl

from tallybayes.data.files import faults, limits
from tallybayes.data.files.chunk import Chunk
from tallybayes.data.files.file import File
from tallybayes.data.files.source import on_disk


def chunks(file: File) -> Iterator[Chunk]:
    try:
        # An open file, because Polars takes a path for a pattern or an address.
        with on_disk(file) as raw:
            # The row labels that pandas saves are no more a column here than they were there.
            scan = pl.scan_parquet(raw).select(pl.exclude(r"^__index_level_\d+__$"))
            schema = scan.collect_schema()
            faults.check_width(file, len(schema))
            total, start = scan.select(pl.len()).collect().item(), 0
            sample = scan.head(limits.SAMPLE_ROWS).collect()
            if not sample.height:
                yield Chunk(sample, partial(_place, file, 0), 1.0, typed=True)
                return
            row_bytes = int(sample.estimated_size()) // sample.height + 1
            rows = min(limits.chunk_rows(len(schema)), 2 * limits.CHUNK_BYTES // row_bytes + 1)
            for frame in scan.collect_batches(chunk_size=rows):
                locate = partial(_place, file, start)
                start += frame.height
                yield Chunk(frame, locate, start / total, typed=True)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise faults.damaged(file, "Parquet", error) from None


def _place(file: File, start: int, row: int) -> str:
    return f"row {start + row + 1} of {file}"
