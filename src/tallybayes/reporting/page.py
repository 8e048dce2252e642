"""Puts the page, its style, its scripts and its data into one file."""

from __future__ import annotations

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

from .packing import packed

STYLES = ("colours", "page", "controls", "tables", "charts", "nomogram", "media")
# They share one scope, and each uses only those before it.
SCRIPTS = (
    "data",
    "dom",
    "classes",
    "chart",
    "score",
    "dials",
    "nomogram",
    "regions",
    "columns",
    "words",
    "confusion",
    "results",
    "main",
)


def page_of(data: dict[str, Any], mistakes: str) -> bytes:
    """`mistakes` is HTML. The page's policy lets it run only our script, and load nothing."""
    script = "".join(_asset(f"{name}.js") for name in SCRIPTS)
    return (
        Template(_asset("page.html"))
        .substitute(
            digest=b64encode(sha256(script.encode()).digest()).decode(),
            style="".join(_asset(f"{name}.css") for name in STYLES),
            script=script,
            data=packed(data).decode(),
            mistakes=mistakes,
        )
        .encode()
    )


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")
