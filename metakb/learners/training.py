"""Training rows, and the folds that tuning splits them into."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any, Literal, TypeAlias

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from metakb.learners.encoding import Encoded, Floats, Ints

Tuning: TypeAlias = Literal["standard", "thesis"]

THESIS_FOLDS = 10
STANDARD_FOLDS = 4
# Errors closer than this are equal.
ROUNDING = 1e-12


@dataclass(frozen=True)
class Rows:
    """Distinct rows, each weighted by its number of copies.

    Holding a bootstrap row once keeps its copies in one tuning fold, and fits faster.
    """

    inputs: Encoded
    labels: Ints
    weights: Floats
    classes: int

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def matrix(self) -> Floats:
        return self.inputs.matrix

    @property
    def class_weights(self) -> Floats:
        return np.bincount(self.labels, self.weights, self.classes).astype(np.float64)

    def take(self, rows: Ints) -> Rows:
        return Rows(self.inputs.take(rows), self.labels[rows], self.weights[rows], self.classes)

    def error(self, predicted: Ints) -> Floats:
        """The misclassification rate; one per leading index if `predicted` has several."""
        return np.asarray((predicted != self.labels) @ self.weights / self.weights.sum())


@dataclass(frozen=True)
class Fold:
    """A split of `rows`. The parts are gathered when asked for."""

    rows: Rows
    train_positions: Ints
    test_positions: Ints

    @cached_property
    def train(self) -> Rows:
        return self.rows.take(self.train_positions)

    @cached_property
    def test(self) -> Rows:
        return self.rows.take(self.test_positions)


@dataclass(frozen=True)
class Effort:
    """Bounds standard tuning: fewer folds are tried, on fewer rows, as tables grow."""

    rows_over_folds: int
    rows_per_fold: int


def tuning_splits(
    labels: Ints, tuning: Tuning, seed: int, effort: Effort
) -> list[tuple[Ints, Ints]]:
    """The (train, test) positions to tune on. Only standard tuning is bounded by `effort`."""
    rng = np.random.default_rng(seed)
    if tuning == "thesis":
        return split_positions(labels, THESIS_FOLDS, rng)
    if tuning == "standard":
        return split_positions(labels, STANDARD_FOLDS, rng, effort)
    raise ValueError(f"tuning must be 'standard' or 'thesis', not {tuning!r}.")


def split_positions(
    labels: Ints, folds: int, rng: np.random.Generator, effort: Effort | None = None
) -> list[tuple[Ints, Ints]]:
    """Stratified (train, test) positions. Every class is in every training part.

    A class of one row is therefore never tested, and there are fewer folds when rows are few.
    """
    shuffled = rng.permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    testable = by_class[np.bincount(labels)[labels[by_class]] > 1]
    folds = min(folds, len(testable))
    fold_of = np.full(len(labels), -1)
    fold_of[testable] = np.arange(len(testable)) % max(folds, 1)
    if effort is not None:
        folds = min(folds, ceil(effort.rows_over_folds / len(labels)))
    splits = []
    for fold in range(folds):
        train, test = (shuffled[(fold_of[shuffled] == fold) == held] for held in (False, True))
        if effort is not None:
            one_of_each = train[np.unique(labels[train], return_index=True)[1]]
            train = np.union1d(train[: effort.rows_per_fold], one_of_each)
            test = test[: 2 * effort.rows_per_fold]
        splits.append((np.sort(train), np.sort(test)))
    return splits


def lowest(errors: Floats) -> int:
    """The flat position of the lowest error. Ties, up to rounding, go to the first."""
    return int(np.argmax(errors <= errors.min() + ROUNDING))


def fit_for_a_while(model: Any, rows: Rows, inputs: Any = None) -> Any:
    """Fit a model whose iteration limit is a deliberate budget, so reaching it is no news."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        inputs = rows.matrix if inputs is None else inputs
        return model.fit(inputs, rows.labels, sample_weight=rows.weights)
