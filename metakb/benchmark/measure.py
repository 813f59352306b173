"""One algorithm on one dataset in one pass."""

from __future__ import annotations

from time import process_time

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from metakb.benchmark.protocols import Protocol
from metakb.benchmark.tasks import Measurement
from metakb.dataset import Dataset


def measure(
    dataset: Dataset, estimator: BaseEstimator, protocol: Protocol, seed: int, pass_number: int
) -> Measurement:
    """Fit a fresh copy of `estimator` on the pass's training rows and score it on the rest."""
    labels = dataset.response.factorize(sort=True)[0]
    train, test = protocol.split(labels, seed, pass_number)
    train_inputs, test_inputs = dataset.rows(train).inputs, dataset.rows(test).inputs
    model = clone(estimator)
    settings = model.get_params()
    random_state = int(np.random.default_rng([seed, pass_number, 1]).integers(2**31))
    if "random_state" in settings:
        model.set_params(random_state=random_state)
    if settings.get("tuning") == "standard":
        model.set_params(tuning=protocol.tuning)
    copies = {"groups": train} if has_fit_parameter(model, "groups") else {}

    started = process_time()
    model.fit(train_inputs, labels[train], **copies)
    fitted = process_time()
    wrong = model.predict(test_inputs) != labels[test]
    finished = process_time()

    tested = np.bincount(labels[test])
    class_errors = np.bincount(labels[test], wrong)[tested > 0] / tested[tested > 0]
    tuning = getattr(model, "tuning_seconds_", 0.0)
    return Measurement(
        error=float(wrong.mean()),
        balanced_error=float(class_errors.mean()),
        tune_seconds=tuning,
        fit_seconds=fitted - started - tuning,
        predict_seconds=finished - fitted,
        parameters=getattr(model, "best_params_", {}),
    )
