"""The best point of an SVM grid, as an exhaustive search finds it, for a fraction of the fits.

Each point's error on each fold is known to lie in an interval, at first [0, 1]. Intervals narrow
as fits come in, and a point drops out once its least error exceeds another's most.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC

from metakb.learners.encoding import Floats
from metakb.learners.svm_dual import Dual
from metakb.learners.training import ROUNDING, Fold, Rows, lowest

# Above this the three n × n matrices (600 MB) are not held, and libsvm computes what it needs.
MOST_SHARED_ROWS = 5000
# libsvm and `Dual` both stop short of the optimum, so a row this near the boundary is in doubt.
_DOUBTFUL_MARGIN = 0.02


def best_on_grid(
    rows: Rows, folds: Sequence[Fold], costs: Sequence[float], gammas: Sequence[float]
) -> dict[str, float]:
    """`costs` must ascend. Ties go to the first cost, then to the first gamma."""
    search = _Search(rows, folds, costs, gammas)
    # A good point found early rules out the most, and the best gamma is seldom far from this.
    usual = 1 / (float(rows.matrix.var(axis=0).sum()) or 1)
    columns = sorted(range(len(gammas)), key=lambda column: abs(np.log(gammas[column] / usual)))
    with config_context(skip_parameter_validation=True):
        if rows.classes == 2 and len(rows) <= MOST_SHARED_ROWS:
            for column in columns:
                search.narrow(column, carry=True)
            columns.sort(key=lambda column: search.least[:, column].sum(axis=1).min())
        for column in columns:
            search.narrow(column, carry=False)
    row, column = divmod(lowest(search.most.sum(axis=2)), len(gammas))
    return {"C": costs[row], "gamma": gammas[column]}


def ignores_cost(model: SVC, train: Rows) -> bool:
    """With no support vector at its bound, every larger cost gives the same model."""
    return bool((np.abs(model.dual_coef_) < model.C * train.weights[model.support_]).all())


class _Search:
    def __init__(
        self, rows: Rows, folds: Sequence[Fold], costs: Sequence[float], gammas: Sequence[float]
    ) -> None:
        self._rows, self._folds, self._costs, self._gammas = rows, folds, costs, gammas
        self.least = np.zeros((len(costs), len(gammas), len(folds)))
        self.most = np.ones_like(self.least)
        self._distances = None
        if len(rows) <= MOST_SHARED_ROWS:
            self._distances = euclidean_distances(rows.matrix, squared=True)

    def narrow(self, column: int, *, carry: bool) -> None:
        """Work through one gamma: with libsvm alone, or carrying solutions from cost to cost."""
        if not self._open(column).any():
            return
        kernel = None
        if self._distances is not None:
            kernel = self._distances * -self._gammas[column]
            # Any smaller and products of them would be subnormal numbers, which are very slow.
            np.exp(np.maximum(kernel, -70, out=kernel), out=kernel)
        # Hard folds first, since they end a poor point soonest.
        for position in np.argsort(-self.least.sum(axis=(0, 1)), kind="stable"):
            [wanted] = self._open(column)[:, position].nonzero()
            if len(wanted):
                steps = range(wanted[-1] + 1) if carry else wanted.tolist()
                path = _Path(self._folds[position], self._gammas[column], kernel, carry)
                self._follow(path, steps, column, position)

    def _open(self, column: int) -> Any:
        """By cost and fold, the errors that are not known yet and may still matter."""
        ceilings = self.most.sum(axis=2)
        leader = lowest(ceilings)
        wins_ties = np.arange(ceilings.size).reshape(ceilings.shape)[:, column] <= leader
        to_beat = ceilings.flat[leader] + np.where(wins_ties, ROUNDING, -ROUNDING)
        contends = self.least[:, column].sum(axis=1) < to_beat
        return contends[:, None] & (self.least[:, column] < self.most[:, column])

    def _follow(self, path: _Path, steps: Sequence[int], column: int, position: int) -> None:
        for step in steps:
            least, most = path.error_range(self._costs[step])
            served = slice(step, None if path.is_final else step + 1)
            self.least[served, column, position] = least
            self.most[served, column, position] = most
            if path.is_final:
                return


class _Path:
    """One fold's errors for one gamma, asked for in order of rising cost."""

    def __init__(self, fold: Fold, gamma: float, kernel: Floats | None, carry: bool) -> None:
        self._fold, self._gamma, self._kernel, self._carry = fold, gamma, kernel, carry
        self._dual: Dual | None = None
        self.is_final = False
        if kernel is None:
            self._train, self._test = fold.train.matrix, fold.test.matrix
        else:
            self._train = kernel[fold.train_positions].take(fold.train_positions, axis=1)
            self._test = kernel[fold.test_positions].take(fold.train_positions, axis=1)

    def error_range(self, cost: float) -> tuple[float, float]:
        train, test = self._fold.train, self._fold.test
        if self._dual is not None and self._dual.raise_cost(cost):
            self.is_final = self._dual.is_final
            margins, slack = self._dual.margins()
            margins, doubt = margins[self._fold.test_positions], _DOUBTFUL_MARGIN + slack
            shares = test.weights / test.weights.sum()
            return float(shares @ (margins < -doubt)), float(shares @ (margins <= doubt))
        kind = "rbf" if self._kernel is None else "precomputed"
        model = SVC(C=cost, kernel=kind, gamma=self._gamma, random_state=0)
        model.fit(self._train, train.labels, sample_weight=train.weights)
        self.is_final = ignores_cost(model, train)
        if self._carry:
            self._dual = self._take_over(model)
        error = float(test.error(model.predict(self._test)))
        return error, error

    def _take_over(self, model: SVC) -> Dual:
        assert self._kernel is not None
        rows, trained = self._fold.rows, self._fold.train_positions
        weights, coefficients = np.zeros((2, len(rows)))
        weights[trained] = rows.weights[trained]
        coefficients[trained[model.support_]] = model.dual_coef_[0]
        return Dual(self._kernel, 2.0 * rows.labels - 1, weights, model.C, coefficients)
