"""From parsed arguments to the files and models that they name."""

import fcntl
import os
import re
import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..aliases import Name
from ..data.files import File, Wanted, chunks, read
from ..data.files.chunk import LABEL
from ..errors import DataError, listed, quoted
from ..families.registry import FAMILIES
from ..model import NaiveBayes, load

_READING = ("separator", "decimal", "encoding", "header", "sheet", "dates")
_DATA = re.compile(r"\.(csv|tsv|parquet|jsonl|ndjson|xlsx|arff)(\.gz|\.zst)?$", re.IGNORECASE)


def files(args: Namespace) -> list[File]:
    if args.data.count("-") > 1:
        raise DataError("standard input (-) can be read only once")
    # A misspelt last file should not wait for the others to be read.
    for path in args.data:
        if path != "-":
            Path(path).stat()
    options = {key: getattr(args, key) for key in _READING if getattr(args, key) is not None}
    return [read(path, **options) for path in args.data]


def check_output(output: str, inputs: Sequence[str], *, table: bool = False) -> None:
    """Refuses, before any work, a path that cannot be written or that would destroy an input."""
    path = Path(output)
    if output == "-":
        raise DataError("-o needs the name of a file, not -")
    if path.is_dir():
        raise DataError(f"cannot write {quoted(output)}: it is a folder")
    if not path.parent.is_dir():
        raise DataError(f"cannot write {quoted(output)}: its folder does not exist")
    for given in inputs:
        with suppress(OSError):
            if path.is_file() and path.samefile("/dev/stdin" if given == "-" else given):
                raise DataError(f"cannot write {quoted(output)}: it is also an input")
    if not table and path.is_file() and _DATA.search(path.name):
        raise DataError(f"cannot write {quoted(output)}: by its name, it holds data")


def new_model(args: Namespace) -> NaiveBayes:
    for name, times in Counter(name for name, _ in args.column).items():
        if times > 1:
            raise DataError(f"--column names {quoted(name)} twice")
    columns = {name: None if kind == "ignore" else FAMILIES[kind]() for name, kind in args.column}
    return NaiveBayes(columns or None, method=args.method, priors=args.priors, n_jobs=args.jobs)


def saved_model(args: Namespace) -> NaiveBayes:
    model = load(args.model)
    model.n_jobs = args.jobs
    return model


@contextmanager
def locked(model: str) -> Iterator[None]:
    """Commands that write one model file take turns. A new file has nobody to wait for."""
    path = Path(model)
    while path.is_file():
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            # Whoever held the lock may have replaced the file, and then the new one is to lock.
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                yield
                return
    yield


@contextmanager
def updating(args: Namespace) -> Iterator[NaiveBayes]:
    """The saved model, to change and have saved again."""
    with locked(args.model):
        model = saved_model(args)
        yield model
        model.save(args.model)


def new_target(args: Namespace, files: Sequence[File]) -> str:
    """Folders and fastText lines hold only a label and a text, so they leave no choice."""
    if args.target is not None:
        return str(args.target)
    wanted = Wanted((LABEL,))
    first = next(chunks(files[0], wanted), None)
    if first is None or set(first.frame.columns) != {LABEL, wanted.document}:
        columns = f"; the columns are {listed(first.frame.columns)}" if first else ""
        raise DataError(f"name the column of labels with --target{columns}")
    return LABEL


def examples(args: Namespace, model: NaiveBayes) -> tuple[list[File], Name, str | None]:
    """X, y and the weights, for a command that changes a model."""
    if args.weight is None and model._tally:
        schema = model._tally.schema
        for name in set(schema.layout) - {*schema.names, schema.target}:
            note = f"the model was trained with --weight {quoted(name)}, but here each row counts 1"
            warnings.warn(note, stacklevel=1)
    return files(args), target(args, model), args.weight


def target(args: Namespace, model: NaiveBayes) -> Name:
    remembered = model._tally.schema.target if model._tally else None
    name = remembered if args.target is None else str(args.target)
    if name is None:
        raise DataError("the model does not know its target column: name it with --target")
    return name
