"""Scoring messages against a database that others may be changing."""

from collections.abc import Iterator
from contextlib import contextmanager

from .database import Database
from .features import Message
from .snapshot import Snapshot


class Filter:
    """It holds no lock between messages, and sees whatever has been learnt meanwhile."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._seen: tuple[tuple[object, int], Snapshot] | None = None

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        with self._database.transaction(writing=False) as sql:
            # The first changes when another connection commits, the second when this one writes.
            version = (sql.execute("PRAGMA data_version").fetchone(), sql.total_changes)
            if not self._seen or self._seen[0] != version:
                self._seen = version, Snapshot(sql)
            yield self._seen[1]

    def probabilities(self, message: Message) -> dict[str, float]:
        if not self._database.exists():
            return {}
        with self.snapshot() as snapshot:
            return snapshot.probabilities(message.keys)
