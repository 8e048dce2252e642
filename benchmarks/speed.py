"""Print Markdown tables of our time beside each peer's, from one run. Run it on an idle machine.

FOLDER is as for accuracy.py. The whole run takes a quarter of an hour, 10 GB of memory and
2 GB of temporary files.

examples:
  uv run --group benchmark benchmarks/speed.py data
  uv run --group benchmark benchmarks/speed.py data --parts arrays text --scale 0.1
"""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import array_races
import command_races
import set_races
import sets

PARTS = ("arrays", "text", "tables", "row", "small", "file", "start", "limits", "growth")


def main(argv: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER")
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    add("--corpus", default="20news", metavar="NAME", help="the set of text (default: 20news)")
    add("--scale", type=float, default=1.0, help="of the made-up arrays and files (default: 1)")
    args = parser.parse_args(argv)

    def corpus() -> sets.Split:
        return sets.load(sets.find(args.folder, [args.corpus])[0])

    def tables() -> list[sets.Split]:
        return [own for own in map(sets.load, sets.find(args.folder)) if own.kind == "tables"]

    with TemporaryDirectory() as scratch:
        races = {
            "arrays": lambda: array_races.arrays(args.scale),
            "text": lambda: set_races.text(corpus()),
            "tables": lambda: set_races.tables(tables()),
            "row": set_races.one_row,
            "small": array_races.small,
            "file": lambda: command_races.large_file(Path(scratch), args.scale),
            "start": lambda: command_races.start_up(Path(scratch), corpus()),
            "limits": lambda: array_races.limits(args.scale),
            "growth": lambda: command_races.growth(Path(scratch), args.scale),
        }
        for part in args.parts:
            print(f"## {part}\n\n| job | peer | ours | peer's | peer's ÷ ours |")
            print("| --- | --- | ---: | ---: | ---: |")
            for race in races[part]():
                figures = f"{race.ours:.3g} | {race.theirs:.3g} | {race.theirs / race.ours:.3g}"
                print(f"| {race.job} | {race.peer} | {figures} |", flush=True)
            print()


if __name__ == "__main__":
    main()
