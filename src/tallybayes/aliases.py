"""Names for the types that pass between the layers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Array: TypeAlias = NDArray[Any]

# A column's name. Those of an array are 0, 1, 2, ...
Name: TypeAlias = str | int
Label: TypeAlias = str | int | float | bool
# What a model file holds: JSON values and arrays, nested in dicts and lists.
State: TypeAlias = Any
