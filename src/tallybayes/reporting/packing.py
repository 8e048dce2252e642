"""The page's data as JSON that is safe inside a script element."""

from __future__ import annotations

import json
from base64 import b64encode
from typing import Any

import numpy as np


def packed(data: Any) -> bytes:
    """An array is flattened into {"$" + its type: its bytes in base 64}, which data.js reads."""
    text = json.dumps(
        data, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_array
    )
    # Half a surrogate pair comes out as its JSON escape.
    return text.replace("<", "\\u003c").encode(errors="backslashreplace")


def _array(array: np.ndarray[Any, Any]) -> dict[str, str]:
    return {f"${array.dtype.name}": b64encode(array.tobytes()).decode()}
