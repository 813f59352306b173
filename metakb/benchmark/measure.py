"""One algorithm on one dataset in one pass."""

from __future__ import annotations

from dataclasses import dataclass
from time import process_time
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from metakb.benchmark.protocols import Protocol
from metakb.dataset import Dataset


@dataclass(frozen=True)
class Measurement:
    """Times are CPU seconds. The balanced error averages over the classes in the test rows."""

    error: float
    balanced_error: float
    tune_seconds: float
    fit_seconds: float
    predict_seconds: float
    parameters: dict[str, Any]


def measure(
    dataset: Dataset, estimator: BaseEstimator, protocol: Protocol, seed: int, pass_number: int
) -> Measurement:
    """Fit a fresh copy of `estimator` on the pass's training rows and score it on the rest."""
    labels = dataset.response.factorize(sort=True)[0]
    train, test = protocol.split(labels, seed, pass_number)
    train_inputs, test_inputs = dataset.rows(train).inputs, dataset.rows(test).inputs
    model = clone(estimator)
    settings = {
        "tuning": protocol.tuning,
        "random_state": int(np.random.default_rng([seed, pass_number, 1]).integers(2**31)),
    }
    model.set_params(**{key: settings[key] for key in settings.keys() & model.get_params()})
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
