"""Writes a model out, so that it predicts where Python does not run."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..errors import needing_extra
from .plan import planned
from .sql.query import query

if TYPE_CHECKING:
    from onnx import ModelProto

    from ..model import NaiveBayes

__all__ = ["to_onnx", "to_sql"]


def to_sql(
    model: NaiveBayes,
    table: str | tuple[str, ...],
    dialect: str = "sqlite",
    keep: Sequence[str] = (),
) -> str:
    """One SELECT of `prediction`, `p_<class>` for each class, then the `keep` columns.

    `table` is a name, or its parts, as in ("sales", "leads"). `dialect` is "sqlite", "duckdb" or
    "postgresql". A row with a cell that cannot be read gets NULL.
    """
    with planned(model) as plan:
        return query(plan, table, dialect, keep)


def to_onnx(model: NaiveBayes) -> ModelProto:
    """A graph with the outputs `label` and `probabilities`.

    It has one input for each column, or one matrix `X` if the model was fitted on an array.
    """
    with needing_extra("onnx", "to_onnx needs the onnx package"):
        from .onnx.model import onnx_model
    with planned(model) as plan:
        return onnx_model(plan)
