"""What all learners share: checking and encoding inputs, then tune, fit and predict."""

from __future__ import annotations

from collections.abc import Sequence
from time import process_time
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from metakb.learners.encoding import Encoded, Encoder, Floats, Ints, is_continuous
from metakb.learners.training import Effort, Fold, Rows, Tuning, tuning_splits

Choices: TypeAlias = float | Sequence[float] | None
"""A hyperparameter: one fixed value, several to tune among, or None for the usual grid."""
Grid: TypeAlias = dict[str, Sequence[float]]


class TableClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier for arrays, and for DataFrames with gaps, text and categories."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _read_inputs(self, X: Any, *, reset: bool) -> tuple[Floats, pd.DataFrame]:
        """The continuous and the nominal columns. Fitting decides which is which."""
        if not reset:
            check_is_fitted(self)
        X = _dates_as_days(X)
        if reset:
            dtypes = list(X.dtypes) if isinstance(X, pd.DataFrame) else []
            self.nominal_ = np.array([not is_continuous(dtype) for dtype in dtypes], dtype=bool)
        if not self.nominal_.any():
            numbers = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
            return numbers, pd.DataFrame(index=range(len(numbers)))
        frame = pd.DataFrame(validate_data(self, X, reset=reset, skip_check_array=True))
        numbers = frame.iloc[:, ~self.nominal_].to_numpy(dtype=np.float64, na_value=np.nan)
        return numbers, frame.iloc[:, self.nominal_]

    def _read_labels(self, X: Any, y: ArrayLike) -> Ints:
        """Sets `classes_` and returns each row's position in it."""
        if isinstance(y, pd.Series) and y.hasnans:
            raise ValueError(
                f"y is NaN in {y.isna().sum():,} of {len(y):,} rows. Leave those rows out, as in "
                "table.dropna(subset=TARGET)."
            )
        target = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None)
        check_consistent_length(X, target)
        check_classification_targets(target)
        self.classes_, labels = np.unique(target, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("A classifier needs two classes, but y has only one class.")
        return labels


class Learner(TableClassifier):
    """A classifier that prepares its inputs and tunes itself on its training rows.

    After `fit`, `best_params_` holds the chosen hyperparameters, under the constructor's names,
    and `tuning_seconds_` the CPU time that choosing took. Ties go to the simpler model.
    """

    tuning: Tuning = "standard"
    random_state: int = 0
    _effort: ClassVar[Effort] = Effort(rows_over_folds=8000, rows_per_fold=8000)

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Tune and fit. Rows that share a value of `groups` must be copies of one row."""
        columns = self._read_inputs(X, reset=True)
        labels = self._read_labels(columns[0], y)
        self.encoder_ = Encoder(*columns)
        inputs = self.encoder_.encode(*columns)
        rows = Rows(inputs, labels, np.ones(len(labels)), len(self.classes_))
        if groups is not None:
            rows = _without_copies(rows, groups)
        with config_context(assume_finite=True):
            started = process_time()
            self.best_params_ = self._choose(rows)
            self.tuning_seconds_ = process_time() - started
            self._fit(rows, **self.best_params_)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        predicted = self._predict(self._encode(X))
        return np.asarray(self.classes_[predicted])

    def _encode(self, X: Any) -> Encoded:
        columns = self._read_inputs(X, reset=False)
        return self.encoder_.encode(*columns)

    def _choose(self, rows: Rows) -> dict[str, Any]:
        grid = self._grid(rows)
        for name in grid:
            if (given := getattr(self, name)) is not None:
                grid[name] = np.atleast_1d(given).tolist()
        searching = any(len(values) > 1 for values in grid.values())
        if searching and (folds := self._folds(rows)):
            return self._tune(rows, folds, grid)
        return {name: values[len(values) // 2] for name, values in grid.items()}

    def _folds(self, rows: Rows) -> list[Fold]:
        splits = tuning_splits(rows.labels, self.tuning, self.random_state, self._effort)
        return [Fold(rows, *split) for split in splits]

    def _grid(self, rows: Rows) -> Grid:
        """The usual candidates for each hyperparameter, simplest model first."""
        return {}

    def _tune(self, rows: Rows, folds: list[Fold], grid: Grid) -> dict[str, Any]:
        raise NotImplementedError

    def _fit(self, rows: Rows, **chosen: Any) -> None:
        raise NotImplementedError

    def _predict(self, inputs: Encoded) -> Ints:
        raise NotImplementedError


class ProbabilisticLearner(Learner):
    """A learner that predicts its likeliest class; by default with the estimator in `model_`."""

    model_: Any

    def predict_proba(self, X: Any) -> Floats:
        return self._probabilities(self._encode(X))

    def _probabilities(self, inputs: Encoded) -> Floats:
        return np.asarray(self.model_.predict_proba(inputs.matrix), dtype=np.float64)

    def _predict(self, inputs: Encoded) -> Ints:
        return np.asarray(self._probabilities(inputs).argmax(axis=1))


def _dates_as_days(X: Any) -> Any:
    """Timestamps and durations are continuous, as they are in a table that metakb reads."""
    dtypes = X.dtypes if isinstance(X, pd.DataFrame) else ()
    if not (dated := [position for position, dtype in enumerate(dtypes) if dtype.kind in "Mm"]):
        return X
    from metakb.loaders.dates import days

    frame = X.copy(deep=False)
    for position in dated:
        frame.isetitem(position, days(X.iloc[:, position]))
    return frame


def _without_copies(rows: Rows, groups: ArrayLike) -> Rows:
    _, first, group, copies = np.unique(
        column_or_1d(groups), return_index=True, return_inverse=True, return_counts=True
    )
    cells = (rows.labels, rows.inputs.continuous, rows.inputs.codes)
    if not all(np.array_equal(part, part[first[group]]) for part in cells):
        raise ValueError("groups marks copies of a row, but rows in one group differ.")
    return Rows(rows.inputs.take(first), rows.labels[first], copies.astype(float), rows.classes)
