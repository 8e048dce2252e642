"""A progress bar on standard error, for long work on a terminal."""

from __future__ import annotations

import os
import stat
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..data.source import progress

if TYPE_CHECKING:
    from rich.table import Table

# Work that takes fewer seconds than this shows nothing, and does not pay for importing rich.
PATIENCE = 1.0


@contextmanager
def shown(doing: str, args: Namespace, *, streams_to: str | None = None) -> Iterator[None]:
    """A bar while the block runs, wiped at its end. `streams_to` is written to meanwhile."""
    typing = "-" in args.data and os.isatty(0)
    if typing or not sys.stderr.isatty() or (streams_to and not _is_stored(streams_to)):
        yield
        return
    bar, ended = _Bar(doing), threading.Event()
    drawer = threading.Thread(target=bar.draw_until, args=[ended], daemon=True)
    token = progress.set(bar.move)
    drawer.start()
    try:
        yield
    finally:
        ended.set()
        drawer.join()
        progress.reset(token)


def _is_stored(output: str) -> bool:
    """What goes into a pipe may reach the same terminal, as with `| head`."""
    try:
        return stat.S_ISREG((os.fstat(1) if output == "-" else Path(output).stat()).st_mode)
    except FileNotFoundError:
        return True


class _Bar:
    """How often the input is read depends on what it holds, so each pass has the bar to itself."""

    def __init__(self, doing: str) -> None:
        self._doing, self._start = doing, time.monotonic()
        self._share, self._pass = 0.0, 1

    def move(self, share: float) -> None:
        self._pass += share < self._share
        self._share = share

    def draw_until(self, ended: threading.Event) -> None:
        if ended.wait(PATIENCE):
            return
        from rich.console import Console
        from rich.live import Live

        with Live(
            console=Console(stderr=True),
            get_renderable=self._line,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        ):
            ended.wait()

    def _line(self) -> Table:
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        share, seconds = self._share, int(time.monotonic() - self._start)
        reading = 0 < share < 1  # Tuning and saving have no measure, so there the bar pulses.
        said = f"{share:.0%} read" + f", pass {self._pass}" * (self._pass > 1)
        line = Table.grid(padding=(0, 1))
        line.add_row(
            self._doing,
            ProgressBar(1, share, width=30, pulse=not reading),
            f"{seconds // 60}:{seconds % 60:02}",
            said * reading,
        )
        return line
