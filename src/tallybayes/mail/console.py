"""What the two mail commands share: the standard streams, and how long they wait."""

import sys
from contextlib import suppress
from io import BufferedIOBase, BufferedReader, BufferedWriter, FileIO

from .sources import chunks_of

# Seconds to wait for another writer. Dovecot allows a filter 10 in all.
DELIVERY_PATIENCE, LEARNER_PATIENCE = 5.0, 60.0


def standard_input() -> BufferedIOBase:
    return BufferedReader(FileIO(0, closefd=False))


def standard_output() -> BufferedIOBase:
    """Buffered even under PYTHONUNBUFFERED, where a write may silently stop short."""
    return BufferedWriter(FileIO(1, "w", closefd=False))


def copy_input() -> None:
    """For a filter that cannot start: not every recipe looks at the exit status."""
    if not (stream := standard_input()).isatty():
        with standard_output() as out:
            out.writelines(chunks_of(stream))


def say(line: str) -> None:
    # With standard error closed, print would write into the message. A full log stops no mail.
    if sys.stderr:
        with suppress(OSError):
            print(line, file=sys.stderr, flush=True)


def report(error: BaseException) -> None:
    from traceback import format_exception

    from ..cli.running import reported

    try:
        if isinstance(error, Exception) and sys.stderr:
            reported(error)
    except Exception:
        say("".join(format_exception(error)))
