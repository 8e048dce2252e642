"""Changing a database: each message counts once, under the class that it was last given."""

from _sqlite3 import Connection
from collections.abc import Iterable, Iterator

from ..errors import DataError, quoted
from . import blend
from .database import Database
from .features import Message
from .snapshot import Snapshot
from .verdict import HAM, SPAM, UNSURE

MOST_CLASSES, LONGEST_NAME = 250, 100
# The keys of one transaction, in bytes. Messages are read before it starts, so others wait little.
BATCH_BYTES = 32 << 20
# A message touches buckets all over the file, so this many changes wait to be written as one.
MOST_PENDING = 64
# The weights are fitted on the latest messages: so many in all, and so many at least of each class.
# Each is scored for every class, so there are fewer where that would pass the number of scores.
SAMPLES, CLASS_SAMPLES, SAMPLE_SCORES = 2000, 4, 60_000
# The weights are fitted again once a class has changed by this share or by this many messages, and
# after every change while the samples are so few bytes that it costs next to nothing.
REFIT_SHARE, REFIT_CHANGES, CHEAP_BYTES = 1 / 16, 250, 400_000

# What became of a message.
LEARNT, MOVED, KNOWN, UNLEARNT, UNKNOWN = "learnt", "moved", "known", "unlearnt", "unknown"


def class_name(given: str) -> str:
    """The name goes into headers and tab-separated lines, so it must be plain."""
    name = given.lower() if given.lower() in (SPAM, HAM, UNSURE) else given
    if name == UNSURE:
        raise DataError("'unsure' is a verdict, so it cannot be a class")
    if (
        not (0 < len(name.strip()) == len(name) <= LONGEST_NAME and name.isprintable())
        or ";" in name
    ):
        raise DataError(
            f"{quoted(name)} cannot be a class: a name has 1 to {LONGEST_NAME} printable "
            "characters, without ';' and without spaces at its ends"
        )
    return name


def learn(
    database: Database, name: str, messages: Iterable[Message], *, moving: bool = True
) -> list[str]:
    """Without `moving`, a message that is known under another class stays there."""
    outcomes = []
    for batch in _batches(messages):
        with database.transaction(writing=True) as sql:
            edit = Edit(sql)
            label = edit.class_id(name)
            outcomes += [edit.learn(message, label, moving) for message in batch]
            edit.finish()
    return outcomes


def unlearn(database: Database, messages: Iterable[Message], only: str | None = None) -> list[str]:
    """With `only`, messages of other classes stay."""
    if not database.exists():
        return [UNKNOWN for _ in messages]
    outcomes = []
    for batch in _batches(messages):
        with database.transaction(writing=True) as sql:
            edit = Edit(sql)
            outcomes += [edit.unlearn(message, only) for message in batch]
            edit.finish()
    return outcomes


def _batches(messages: Iterable[Message]) -> Iterator[list[Message]]:
    batch, size = [], 0
    for message in messages:
        batch.append(message)
        size += len(message.header) + len(message.body) + 200
        if size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Edit:
    """The changes of one transaction."""

    def __init__(self, sql: Connection) -> None:
        self._sql = sql
        self._changes: list[tuple[bytes, int, int]] = []
        self._samples: dict[int, tuple[int, bytes]] = {}

    def class_id(self, name: str) -> int:
        ids: dict[str, int] = dict(self._sql.execute("SELECT name, id FROM classes"))
        if name not in ids:
            if len(ids) >= MOST_CLASSES:
                raise DataError(f"a mail database holds at most {MOST_CLASSES} classes")
            ids[name] = min(set(range(MOST_CLASSES)) - set(ids.values()))
            self._sql.execute("INSERT INTO classes (id, name) VALUES (?, ?)", (ids[name], name))
        return ids[name]

    def learn(self, message: Message, label: int, moving: bool) -> str:
        query = "SELECT class FROM messages WHERE identity = ?"
        if known := self._sql.execute(query, (message.identity,)).fetchone():
            if known == (label,) or not moving:
                return KNOWN
            self.unlearn(message, None)
        added = self._sql.execute(
            "INSERT INTO messages VALUES (NULL, ?, ?, ?)", (message.identity, label, message.header)
        )
        self._samples[added.lastrowid or 0] = label, message.body
        self._changes.append((message.keys, label, 1))
        return MOVED if known else LEARNT

    def unlearn(self, message: Message, only: str | None) -> str:
        known = self._sql.execute(
            "SELECT m.id, class, CAST(header AS BLOB) FROM messages m"
            " JOIN classes c ON c.id = class WHERE identity = ? AND name = coalesce(?, name)",
            (message.identity, only),
        ).fetchone()
        if not known:
            return UNKNOWN
        number, label, header = known
        self._sql.execute("DELETE FROM messages WHERE id = ?", (number,))
        self._sql.execute("DELETE FROM samples WHERE message = ?", (number,))
        # The header as it was learnt, because this copy may have gained fields since.
        self._changes.append((header + message.body, label, -1))
        return UNLEARNT

    def finish(self) -> None:
        sql, changes = self._sql, self._changes
        sql.executemany(
            "UPDATE classes SET learnt = learnt + ?, changes = changes + 1 WHERE id = ?",
            ((amount, label) for _, label, amount in changes),
        )
        emptied = sql.execute("DELETE FROM classes WHERE learnt + imported = 0").rowcount
        if not changes:
            return
        self._store_samples()
        (pending,) = sql.execute("SELECT count(*) FROM pending").fetchone()
        snapshot = None
        if pending + len(changes) <= MOST_PENDING:
            sql.executemany("INSERT INTO pending VALUES (NULL, ?, ?, ?)", changes)
        else:
            snapshot = add_counts(sql, changes)
        if emptied or self._refit_is_due():
            refit(sql, snapshot or Snapshot(sql))

    def _store_samples(self) -> None:
        most = _samples_of_a_class(self._sql)
        rows = [(number, *sample) for number, sample in self._samples.items()][-most:]
        self._sql.executemany("INSERT INTO samples VALUES (?, ?, ?)", rows)
        for label in {label for _, label, _ in rows}:
            self._sql.execute(
                "DELETE FROM samples WHERE message IN (SELECT message FROM samples"
                " WHERE class = ? ORDER BY message DESC LIMIT -1 OFFSET ?)",
                (label, most),
            )

    def _refit_is_due(self) -> bool:
        classes = self._sql.execute("SELECT learnt, changes FROM classes").fetchall()
        if any(n and n >= min(REFIT_SHARE * learnt, REFIT_CHANGES) for learnt, n in classes):
            return True
        size = 0
        for (length,) in self._sql.execute("SELECT length(body) FROM samples"):
            if (size := size + length + 500) > CHEAP_BYTES:
                return False
        return True


def _samples_of_a_class(sql: Connection) -> int:
    classes: int = sql.execute("SELECT max(count(*), 2) FROM classes").fetchone()[0]
    return max(CLASS_SAMPLES, min(SAMPLES, SAMPLE_SCORES // classes) // classes)


def add_counts(sql: Connection, changes: list[tuple[bytes, int, int]]) -> Snapshot:
    """Each change is keys, a class and an amount. Returns the state after them."""
    snapshot = Snapshot(sql)
    snapshot.fetch(keys for keys, _, _ in changes)
    for change in changes:
        snapshot.counts.add(*change)
    snapshot.fold()
    return snapshot


def refit(sql: Connection, snapshot: Snapshot) -> None:
    if not snapshot.can_score:
        return
    query = (
        "SELECT CAST(header AS BLOB), CAST(body AS BLOB) FROM samples s"
        " JOIN messages m ON m.id = message WHERE s.class = ? ORDER BY message DESC LIMIT ?"
    )
    most = _samples_of_a_class(sql)
    samples = [
        (header + body, column)
        for column, label in enumerate(snapshot.ids)
        for header, body in sql.execute(query, (label, most))
    ]
    snapshot.fetch(keys for keys, _ in samples)
    terms = b"".join(snapshot.scorer.terms(*sample) for sample in samples)
    labels = bytes(column for _, column in samples)
    weights, biases = blend.fitted(terms, labels, snapshot.learnt, snapshot.imported)
    sql.executemany("REPLACE INTO weights VALUES (?, ?)", enumerate(weights))
    update = "UPDATE classes SET bias = ?, changes = 0 WHERE id = ?"
    sql.executemany(update, zip(biases, snapshot.ids, strict=True))
