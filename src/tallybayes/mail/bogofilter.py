"""usage: tallybayes-bogofilter [options] < message

The mail filter of tallybayes, with bogofilter's flags, output and exit statuses:
0 spam, 1 ham, 2 unsure, 3 error.

classifying:
  -p, --passthrough         copy the message, adding an X-Bogosity header
  -e, --ham-true            exit with 0 unless there is an error
  -u, --update-as-scored    learn from the verdict, unless it is unsure
  -o SPAM,HAM               cut-offs; also --spam-cutoff and --ham-cutoff
  -v, -t, -T, -TT           print the verdict: as a header, or ever more briefly
learning:
  -s, --register-spam       -S, --unregister-spam
  -n, --register-ham        -N, --unregister-nonspam
input:
  -I, --input-file FILE     read FILE, not standard input
  -M, --classify-mbox       the input is an mbox
  -B, --classify-files      the arguments name files or folders
  -b, --classify-stdin      the lines of standard input name files or folders
other:
  -d, --bogofilter-dir DIR  the database's folder
  -V, --version             -h, --help
"""

import os
import sys
from collections.abc import Iterator
from contextlib import closing
from io import BufferedIOBase

from .. import __version__
from ..errors import DataError
from . import console, sources
from .database import Database, default_folder
from .features import Message
from .filter import Filter
from .flags import Flags
from .passing import pass_through
from .verdict import CUTOFFS, HAM, SPAM, UNSURE, by_cutoffs

STATUSES, ERROR = {SPAM: 0, HAM: 1, UNSURE: 2}, 3

_SWITCHES = {"passthrough": "p", "ham-true": "e", "update-as-scored": "u", "verbosity": "v"}
_SWITCHES |= {"terse": "t", "fixed-terse-format": "T", "version": "V", "help": "h"}
_SWITCHES |= {"register-spam": "s", "register-ham": "n", "no-config-file": "C"}
_SWITCHES |= {"unregister-spam": "S", "unregister-nonspam": "N"}
_SWITCHES |= {"classify-mbox": "M", "classify-files": "B", "classify-stdin": "b"}
_VALUED = {"bogofilter-dir": "d", "input-file": "I", "o": "o", "unicode": "unicode"}
_VALUED |= {"spam-cutoff": "spam-cutoff", "ham-cutoff": "ham-cutoff"}


def main(argv: list[str] | None = None) -> int:
    flags = Flags(sys.argv[1:] if argv is None else argv, _SWITCHES, _VALUED)
    try:
        return _run(flags)
    # Even a fault of our own must not leave with Python's status 1, which here means ham.
    except (Exception, KeyboardInterrupt) as error:
        console.report(error)
        return ERROR


def _run(flags: Flags) -> int:
    try:
        _check(flags)
        cutoffs = _cutoffs(flags)
    except DataError:
        if flags.any("p") and not flags.any("IBb"):
            console.copy_input()
        raise
    if flags.any("hV"):
        print(__doc__ if flags.any("h") else f"tallybayes-bogofilter version {__version__}")
        return 0
    folder = flags.values.get("d") or os.environ.get("BOGOFILTER_DIR") or default_folder()
    learning_only = flags.any("snSN") and not flags.any("p")
    patience = console.LEARNER_PATIENCE if learning_only else console.DELIVERY_PATIENCE
    with closing(Database(os.path.expanduser(folder), patience)) as database:
        if learning_only:
            mails = _mails(flags, mbox=True)
            _register(flags, database, (Message(mail.data) for mail in mails if mail.data))
            return 0
        with console.standard_output() as out:
            status = _Run(flags, database, cutoffs, out).all()
    return 0 if flags.any("e") else status


def _check(flags: Flags) -> None:
    if flags.faults:
        raise DataError(f"{flags.faults[0]} (see tallybayes-bogofilter --help)")
    if flags.given.count("v") > 1:
        raise DataError("-vv is not supported; `tallybayes mail explain` shows the evidence")
    if flags.values.get("unicode", "yes").lower() not in ("yes", "true", "1"):
        raise DataError("--unicode can only be yes")
    if flags.arguments and not flags.any("B"):
        raise DataError(f"{flags.arguments[0]}: files are read with -B or -I")
    for one, other in ("sn", "SN", "sS", "nN", "us", "un", "uS", "uN", "bB", "IB", "Ib"):
        if flags.any(one) and flags.any(other):
            raise DataError(f"-{one} cannot be combined with -{other}")


def _cutoffs(flags: Flags) -> tuple[float, float]:
    spam, _, ham = flags.values.get("o", "").partition(",")
    spam, ham = flags.values.get("spam-cutoff", spam), flags.values.get("ham-cutoff", ham)
    try:
        cutoffs = float(spam or CUTOFFS[0]), float(ham or CUTOFFS[1])
    except ValueError:
        cutoffs = -1, -1
    if not all(0 <= cutoff <= 1 for cutoff in cutoffs):
        raise DataError(f"the cut-offs of -o are numbers from 0 to 1, not '{spam},{ham}'")
    return cutoffs


def _mails(flags: Flags, *, mbox: bool) -> Iterator[sources.Mail]:
    if flags.any("b"):
        # Line by line: the caller may wait for each answer before it sends the next name.
        for line in console.standard_input():
            if path := os.fsdecode(line.rstrip(b"\r\n")):
                yield from sources.in_path(path, mbox=mbox)
    elif flags.any("BI"):
        for path in flags.arguments if flags.any("B") else [flags.values["I"]]:
            yield from sources.in_path(path, mbox=mbox)
    else:
        yield from sources.in_stream(console.standard_input(), "-", mbox=mbox)


def _register(flags: Flags, database: Database, messages: Iterator[Message]) -> None:
    from . import learning

    words = 0

    def counted() -> Iterator[Message]:
        nonlocal words
        for message in messages:
            words += message.size
            yield message

    # Learning under the other class moves a message, so -Sn and -Ns need no step of their own.
    if flags.any("sn"):
        outcomes = learning.learn(database, SPAM if flags.any("s") else HAM, counted())
    else:
        outcomes = learning.unlearn(database, counted(), SPAM if flags.any("S") else HAM)
    if flags.any("v"):
        console.say(f"# {words} words, {len(outcomes)} message{'s' * (len(outcomes) != 1)}")
    if unknown := outcomes.count(learning.UNKNOWN):
        console.say(f"note: {unknown:,} of {len(outcomes):,} had not been learnt under that class")


class _Run:
    """Classifies each message of the input."""

    def __init__(
        self, flags: Flags, database: Database, cutoffs: tuple[float, float], out: BufferedIOBase
    ) -> None:
        self.flags, self.database, self.cutoffs = flags, database, cutoffs
        self.filter, self.out = Filter(database), out
        self.status = 0

    def all(self) -> int:
        failure = None
        for mail in _mails(self.flags, mbox=self.flags.any("M")):
            try:
                self._one(mail)
            except Exception as error:
                # The other messages of an mbox must still come out.
                if not self.flags.any("p"):
                    raise
                failure = failure or error
        if failure:
            raise failure
        return self.status

    def _one(self, mail: sources.Mail) -> None:
        if self.flags.any("p"):
            pass_through(mail, self.out, lambda: _field(*self._judge(mail)))
        elif line := self._line(mail.file, *self._judge(mail)):
            self.out.write(os.fsencode(line) + b"\n")
            self.out.flush()

    def _judge(self, mail: sources.Mail) -> tuple[str, float]:
        message = Message(mail.data)
        verdict, p = by_cutoffs(self.filter.probabilities(message), self.cutoffs)
        if self.flags.any("snSN") and mail.data:
            _register(self.flags, self.database, iter([message]))
        elif self.flags.any("u") and verdict != UNSURE and mail.data:
            from .learning import learn

            # What the user has taught stands.
            learn(self.database, verdict, [message], moving=False)
            if self.flags.any("v"):
                console.say(f"# {message.size} words, 1 message")
        self.status = STATUSES[verdict]
        return verdict, p

    def _line(self, file: str, verdict: str, p: float) -> str:
        flags, letter = self.flags, verdict[0].upper()
        name = f"{file} " if flags.any("bB") else ""
        if flags.any("T"):
            return name + (f"{p:.16f}" if flags.given.count("T") > 1 else f"{letter} {p:g}")
        if flags.any("t"):
            return f"{letter} {p:f}"
        return name + _field(verdict, p) if flags.any("v") else ""


def _field(verdict: str, p: float) -> str:
    details = f"tests=bogofilter, spamicity={p:f}, version={__version__}"
    return f"X-Bogosity: {verdict.title()}, {details}"
