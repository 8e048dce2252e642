"""The SQLite file: where it lies, its schema, and transactions that fail with one clear line."""

import _sqlite3 as sqlite3  # the package around it only adds dates, at a quarter of our start-up
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..errors import DataError
from . import features

FILE = "mail.sqlite3"
APPLICATION_ID = 0x54424D4C  # TBML
SCHEMA_VERSION = 1

# docs/mail.md describes each table.
_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION};
BEGIN;
CREATE TABLE features (version INTEGER NOT NULL);
INSERT INTO features VALUES ({features.VERSION});
CREATE TABLE classes (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, learnt INTEGER NOT NULL DEFAULT 0,
    imported INTEGER NOT NULL DEFAULT 0, changes INTEGER NOT NULL DEFAULT 0,
    bias REAL NOT NULL DEFAULT 0
);
CREATE TABLE weights (term INTEGER PRIMARY KEY, weight REAL NOT NULL);
CREATE TABLE buckets (id INTEGER PRIMARY KEY, entries BLOB NOT NULL);
CREATE TABLE pending (
    id INTEGER PRIMARY KEY, keys BLOB NOT NULL, class INTEGER NOT NULL, amount INTEGER NOT NULL
);
CREATE TABLE messages (
    id INTEGER PRIMARY KEY, identity BLOB NOT NULL UNIQUE, class INTEGER NOT NULL,
    header BLOB NOT NULL
);
CREATE TABLE samples (message INTEGER PRIMARY KEY, class INTEGER NOT NULL, body BLOB NOT NULL);
CREATE INDEX samples_by_class ON samples (class, message);
CREATE TABLE imports (digest BLOB PRIMARY KEY);
COMMIT;
PRAGMA journal_mode = WAL;
"""


def default_folder() -> str:
    data = os.environ.get("XDG_DATA_HOME", "")
    home = data if os.path.isabs(data) else os.path.expanduser("~/.local/share")
    return os.path.join(home, "tallybayes", "mail")


class Database:
    """A folder's database, which the first write creates."""

    def __init__(self, folder: str, patience: float) -> None:
        """`patience` is how many seconds to wait for another writer."""
        self.folder, self.patience = os.path.abspath(folder), patience
        self.path = os.path.join(self.folder, FILE)
        self._connection: sqlite3.Connection | None = None

    def exists(self) -> bool:
        # Any other failure, such as a folder that we may not enter, is no empty database.
        with suppress(FileNotFoundError):
            return bool(self._connection or os.stat(self.path))
        return False

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    @contextmanager
    def transaction(self, *, writing: bool) -> Iterator[sqlite3.Connection]:
        try:
            sql = self._connection = self._connection or self._connect()
            with sql:
                sql.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                yield sql
        except sqlite3.Error as error:
            raise DataError(f"{self.path}: {error}") from error

    def _connect(self) -> sqlite3.Connection:
        if not self.exists():
            self._create()
        # A reader of a write-ahead log writes beside it. One that may not reads the file alone.
        sealed = not all(os.access(path, os.W_OK) for path in (self.folder, self.path))
        sealed = sealed and not os.path.exists(f"{self.path}-wal")
        quoted = "".join(f"%{byte:02x}" for byte in os.fsencode(self.path))
        address = f"file:{quoted}?{'immutable=1' if sealed else 'mode=rw'}"
        sql = sqlite3.connect(address, timeout=self.patience, isolation_level=None, uri=True)
        try:
            self._check(sql)
            sql.execute("PRAGMA synchronous = NORMAL")
            # A message reads a little of a thousand pages, which is quicker than copying them.
            sql.execute("PRAGMA mmap_size = 2000000000")
        except BaseException:
            sql.close()
            raise
        return sql

    def _check(self, sql: sqlite3.Connection) -> None:
        if sql.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
            raise DataError(f"{self.path} is not a mail database of tallybayes")
        if sql.execute("PRAGMA user_version").fetchone() != (SCHEMA_VERSION,) or sql.execute(
            "SELECT version FROM features"
        ).fetchall() != [(features.VERSION,)]:
            raise DataError(f"{self.path} was written by a later release of tallybayes")

    def _create(self) -> None:
        """One process at a time, under another name, so that nobody sees half a schema."""
        import fcntl

        os.makedirs(self.folder, 0o700, exist_ok=True)
        lock, fresh = os.open(self.folder, os.O_RDONLY), f"{self.path}.new"
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if self.exists():
                return
            # SQLite discards any journal that a killed process left beside an empty file.
            os.close(os.open(fresh, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))
            sql = sqlite3.connect(fresh, isolation_level=None)
            try:
                sql.executescript(_SCHEMA)
            finally:
                sql.close()
            # The log of a deleted database would be played into this one.
            for suffix in ("-wal", "-shm"):
                with suppress(FileNotFoundError):
                    os.remove(self.path + suffix)
            os.rename(fresh, self.path)
        finally:
            os.close(lock)
