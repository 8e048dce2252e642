"""A pytest plugin that puts our classes in the place of scikit-learn's, for its own tests."""

import sklearn.naive_bayes

import tallybayes.sklearn

for name in sklearn.naive_bayes.__all__:
    setattr(sklearn.naive_bayes, name, getattr(tallybayes.sklearn, name))


def pytest_collection_finish(session):
    for module in {item.module for item in session.items}:
        assert module.GaussianNB is tallybayes.sklearn.GaussianNB
