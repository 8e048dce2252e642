"""The drop-in for MultinomialNB."""

from __future__ import annotations

from typing import Any

from ..aliases import Floats
from .counts import OfCounts
from .discrete import log_chances


class MultinomialNB(OfCounts):
    """Naive Bayes for counts, such as those of words, dense or sparse.

    `alpha` is added to every count, and may differ by column; without `force_alpha` it is at least
    1e-10. The prior is `class_prior`, or the class frequencies if `fit_prior`, or else uniform.

    Fitted: `classes_`, `class_count_`, `class_log_prior_`, `feature_count_`, `feature_log_prob_`.
    """

    __module__ = "tallybayes.sklearn"

    def _learn(self, counts: Floats, first: bool) -> None:
        super()._learn(counts, first)
        smoothed = self.feature_count_ + self._check_alpha()
        totals = smoothed.sum(axis=1, keepdims=True)
        self.feature_log_prob_ = log_chances(smoothed, totals, self.n_features_in_)

    def _tables(self) -> list[Any]:
        return [self.class_log_prior_, self.feature_log_prob_]
