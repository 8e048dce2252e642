"""Prints an evaluation, an explanation or a summary, as text or as JSON."""

import json
import math
from typing import Any

# JSON has no infinity. This stands for the log of 0, and a million of them still add up.
LOG_OF_ZERO = -1e300


def show(result: Any, as_json: bool) -> None:
    print(json.dumps(_finite(result.to_dict()), indent=2) if as_json else result)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(own) for key, own in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return LOG_OF_ZERO if value == -math.inf else value
