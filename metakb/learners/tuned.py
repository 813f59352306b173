"""Any scikit-learn classifier, with the preparation and tuning that the built-in ones get."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from time import process_time
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid, StratifiedGroupKFold, check_cv
from sklearn.utils import _safe_indexing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from metakb.learners.base import TableClassifier
from metakb.learners.encoding import Encoder, Floats, Ints
from metakb.learners.training import Effort, Tuning, lowest, tuning_splits

ParamGrid: TypeAlias = Mapping[str, Sequence[Any]] | Sequence[Mapping[str, Sequence[Any]]]

_EFFORT = Effort(rows_over_folds=8000, rows_per_fold=8000)


class Tuned(TableClassifier):
    """`estimator` on imputed, scaled and one-hot encoded inputs, tuned over an optional `grid`.

    `grid` is as for `GridSearchCV`, and ties go to its first candidate. With `encode=False` the
    estimator gets the table as it is. Any `random_state` left at None in it is seeded.

    >>> from sklearn.linear_model import RidgeClassifier
    >>> model = Tuned(RidgeClassifier(), {"alpha": [100, 1, 0.01]})
    """

    def __init__(
        self,
        estimator: Any,
        grid: ParamGrid | None = None,
        *,
        encode: bool = True,
        tuning: Tuning = "standard",
        random_state: int = 0,
    ) -> None:
        self.estimator = estimator
        self.grid = grid
        self.encode = encode
        self.tuning = tuning
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Tune and fit. Rows that share a value of `groups` must be copies of one row."""
        columns = self._read_inputs(X, reset=True)
        labels = self._read_labels(columns[0], y)
        self.encoder_ = Encoder(*columns) if self.encode else None
        _, first, copies = np.unique(
            np.arange(len(labels)) if groups is None else np.asarray(groups),
            return_index=True,
            return_counts=True,
        )
        inputs, labels = _safe_indexing(self._prepare(X), first), labels[first]
        started = process_time()
        chosen = self._choose(inputs, labels, copies)
        self.tuning_seconds_ = process_time() - started
        self.model_ = self._train(chosen, inputs, labels, copies)
        self.best_params_ = chosen | getattr(self.model_, "best_params_", {})
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        inputs = self._prepare(X)
        return np.asarray(self.classes_[_predict(self.model_, inputs)])

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        inputs = self._prepare(X)
        return np.asarray(self.model_.predict_proba(inputs))

    def _prepare(self, X: Any) -> Any:
        columns = self._read_inputs(X, reset=False)
        return X if self.encoder_ is None else self.encoder_.encode(*columns).matrix

    def _choose(self, inputs: Any, labels: Ints, copies: Ints) -> dict[str, Any]:
        candidates: list[dict[str, Any]] = list(ParameterGrid(self.grid or {}))
        errors = np.zeros(len(candidates))
        if len(candidates) > 1:
            for train, test in tuning_splits(labels, self.tuning, self.random_state, _EFFORT):
                training = _safe_indexing(inputs, train), labels[train], copies[train]
                for position, candidate in enumerate(candidates):
                    model = self._train(candidate, *training)
                    wrong = _predict(model, _safe_indexing(inputs, test)) != labels[test]
                    errors[position] += np.average(wrong, weights=copies[test])
        return candidates[lowest(errors)]

    def _train(self, candidate: dict[str, Any], inputs: Any, labels: Ints, copies: Ints) -> Any:
        model = clone(self.estimator).set_params(**clone(candidate, safe=False))
        settings = model.get_params()
        unseeded = (k for k, v in settings.items() if k.endswith("random_state") and v is None)
        model.set_params(**dict.fromkeys(unseeded, self.random_state))
        if copies.max() == 1:
            return model.fit(inputs, labels)
        # A weighted row cannot straddle the folds that an estimator makes for itself.
        if has_fit_parameter(model, "sample_weight"):
            return model.fit(inputs, labels, sample_weight=copies.astype(np.float64))
        repeated = np.repeat(np.arange(len(labels)), copies)
        inputs, labels = _safe_indexing(inputs, repeated), labels[repeated]
        for name in (key for key in settings if key.rpartition("__")[2] == "cv"):
            folds = StratifiedGroupKFold(check_cv(settings[name]).get_n_splits())
            model.set_params(**{name: list(folds.split(inputs, labels, repeated))})
        return model.fit(inputs, labels)


def _predict(model: Any, inputs: Any) -> Ints:
    # Some libraries answer with a column, or with labels as floats.
    return np.ravel(model.predict(inputs)).astype(np.intp)
