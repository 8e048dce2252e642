"""A MkDocs hook that fills docs/commands.md with each command's own help."""

import io
import re
from collections.abc import Iterator
from contextlib import redirect_stdout

from tallybayes.cli import VERBS, main


def helps() -> Iterator[tuple[str, str]]:
    """Each command, and what its --help prints."""
    for verb in VERBS:
        yield verb, (text := _help(verb))
        if verb == "mail":
            for own in dict.fromkeys(re.findall(r"^  ([a-z]+)  ", text, re.MULTILINE)):
                yield f"mail {own}", _help(verb, own)


def _help(*command: str) -> str:
    with redirect_stdout(io.StringIO()) as shown:
        main([*command, "--help"])
    return shown.getvalue()


def on_page_markdown(markdown: str, page: object, **_: object) -> str:
    if page.file.src_uri != "commands.md":
        return markdown
    return markdown + "".join(f"\n## {name}\n\n```text\n{text}```\n" for name, text in helps())
