"""How much of a file is held at once, and the sizes past which it is refused."""

# Text parsed at a time. Polars gains no speed from more.
CHUNK_BYTES = 4 << 20
# Short rows are padded, so a chunk's bytes alone do not bound its memory.
CHUNK_CELLS = 4 << 20

# The separator and the header are judged on this much of the start of a file.
SAMPLE_BYTES = 1 << 20
SAMPLE_ROWS = 1000

MAX_RECORD_BYTES = 64 << 20
MAX_COLUMNS = 100_000
