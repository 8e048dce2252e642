"""A model's predictions set against labelled rows."""

from __future__ import annotations

from typing import Any

from ..decisions import Priors
from ..doubts import doubt_spellings, doubt_strangers
from ..errors import DataError
from ..examples import Examples
from ..kernels.scoring import Output
from ..model import NaiveBayes
from ..threads import cores
from .metrics import Metrics
from .result import Evaluation

__all__ = ["Evaluation", "evaluate"]


def evaluate(
    model: NaiveBayes, X: Any, y: Any, sample_weight: Any = None, *, priors: Priors = None
) -> Evaluation:
    """How well the model predicts `y`. A label that it never saw counts as a mistake.

    `X`, `y` and `sample_weight` are as for `fit`, and `priors` as for `predict`.
    """
    if not isinstance(model, NaiveBayes):
        raise DataError(f"only a NaiveBayes can be evaluated, not a {type(model).__name__}")
    metrics = Metrics()
    with model._lock:
        scorer = model._scorer()
        for batch in Examples(X, y, sample_weight, scorer.schema):
            probabilities = scorer.score(batch.table, Output.PROBA, priors, cores(model.n_jobs))
            metrics.add(batch, scorer.tally.labels, probabilities)
            doubt_strangers(batch.classes, scorer.tally.labels)
            if batch.table.origin.untyped:
                doubt_spellings(batch.table, scorer.tally)
    return metrics.result()
