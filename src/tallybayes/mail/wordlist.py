"""Importing what `bogoutil -d` prints: a token, its spam count, its ham count and a date."""

from collections.abc import Iterable
from hashlib import blake2b

from ..errors import DataError, quoted
from .database import Database
from .features import bogofilter_key
from .learning import Edit, add_counts, refit
from .verdict import HAM, SPAM

LARGEST_COUNT = 2**32 - 1


class WordList:
    def __init__(self, lines: Iterable[bytes], source: str) -> None:
        self.tokens = 0
        # The keys that have each count, for spam and for ham.
        self._keys: tuple[dict[int, bytearray], ...] = ({}, {})
        totals, digest = None, blake2b(digest_size=16)
        for number, line in enumerate(lines, 1):
            if not (cells := line.split()):
                continue
            if len(cells) not in (3, 4) or not all(map(_is_count, cells[1:])):
                raise DataError(
                    f"{source}, line {number}: expected 'token spam ham date', as bogoutil -d "
                    f"prints it, but found {quoted(line.strip().decode(errors='replace'))}"
                )
            digest.update(b" ".join(cells[:3]) + b"\n")
            counts = int(cells[1]), int(cells[2])
            if cells[0] == b".MSG_COUNT":
                totals = counts
            elif not cells[0].startswith(b"."):
                self._add(cells[0], counts)
        if totals is None:
            raise DataError(f"{source} has no .MSG_COUNT line, so it is not a whole bogoutil dump")
        self.totals, self._digest = totals, digest.digest()

    def _add(self, token: bytes, counts: tuple[int, int]) -> None:
        try:
            key = bogofilter_key(token.decode())
        except UnicodeDecodeError:  # a list from before bogofilter stored UTF-8
            key = bogofilter_key(token.decode("latin-1"))
        self.tokens += 1
        for keys, count in zip(self._keys, counts, strict=True):
            if count:
                keys.setdefault(count, bytearray()).extend(key)

    def add_to(self, database: Database) -> bool:
        """False if this very list has been added before."""
        with database.transaction(writing=True) as sql:
            if not sql.execute(
                "INSERT OR IGNORE INTO imports VALUES (?)", (self._digest,)
            ).rowcount:
                return False
            changes = []
            for name, total, keys in zip((SPAM, HAM), self.totals, self._keys, strict=True):
                if total:
                    label = Edit(sql).class_id(name)
                    update = "UPDATE classes SET imported = imported + ? WHERE id = ?"
                    sql.execute(update, (total, label))
                    changes += [(bytes(some), label, count) for count, some in keys.items()]
            refit(sql, add_counts(sql, changes))
        return True


def _is_count(cell: bytes) -> bool:
    return cell.isdigit() and len(cell) <= 10 and int(cell) <= LARGEST_COUNT
