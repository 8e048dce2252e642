"""Collects nodes and constants. A value is its name."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

# The first to have RegexFullMatch.
OPSET = 20


class Graph:
    def __init__(self, taken: Iterable[str]) -> None:
        """No value inside the graph gets one of the `taken` names."""
        self._prefix = "_" * (1 + max(len(name) - len(name.lstrip("_")) for name in taken))
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._small: dict[tuple[str, tuple[int, ...], bytes], str] = {}

    def __call__(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Adds a node. Any input but a name is a constant."""
        names = [own if isinstance(own, str) else self.constant(own) for own in inputs]
        output = output or f"{self._prefix}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        name = f"{self._prefix}c{len(self.constants)}"
        if array.size <= 4 and array.dtype != object:
            key = (array.dtype.str, array.shape, array.tobytes())
            if (known := self._small.setdefault(key, name)) != name:
                return known
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def doubles(self, value: str) -> str:
        return self("Cast", value, to=TensorProto.DOUBLE)

    def wholes(self, value: str) -> str:
        return self("Cast", value, to=TensorProto.INT64)

    def beside(self, matrices: list[str]) -> str:
        return matrices[0] if len(matrices) == 1 else self("Concat", *matrices, axis=1)

    def added(self, first: Any, *others: Any) -> str:
        for other in others:
            first = self("Add", first, other)
        return str(first)

    def summed(self, value: str, axis: int, keep: bool = False) -> str:
        return self("ReduceSum", value, [axis], keepdims=int(keep))
