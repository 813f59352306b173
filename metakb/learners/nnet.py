"""A neural network with one hidden layer."""

from __future__ import annotations

from itertools import product
from math import log
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier

from metakb.learners.base import Choices, Grid, ProbabilisticLearner
from metakb.learners.training import Effort, Fold, Rows, Tuning, fit_for_a_while, lowest


class NeuralNet(ProbabilisticLearner):
    """One hidden layer of `units`, with weight `decay`, fitted by L-BFGS.

    Thesis tuning tries 1 to ln(rows) sigmoid units without decay. Standard tuning takes a wide
    layer of rectifiers and tunes the decay.
    """

    _effort = Effort(rows_over_folds=500, rows_per_fold=1500)

    def __init__(
        self,
        *,
        units: Choices = None,
        decay: Choices = None,
        tuning: Tuning = "standard",
        random_state: int = 0,
    ) -> None:
        self.units = units
        self.decay = decay
        self.tuning = tuning
        self.random_state = random_state

    def _grid(self, rows: Rows) -> Grid:
        if self.tuning == "thesis":
            return {"units": range(1, max(int(log(rows.weights.sum())), 1) + 1), "decay": [0.0]}
        return {"units": [32 if rows.classes <= 5 else 64], "decay": [8, 1.5, 0.1]}

    def _tune(self, rows: Rows, folds: list[Fold], grid: Grid) -> dict[str, Any]:
        candidates = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        steps = 100 if self.tuning == "thesis" else 40
        errors = np.zeros(len(candidates))
        for fold, (position, candidate) in product(folds, enumerate(candidates)):
            network = self._train(fold.train, steps, **candidate)
            errors[position] += fold.test.error(network.predict(fold.test.matrix))
        return candidates[lowest(errors)]

    def _fit(self, rows: Rows, **chosen: Any) -> None:
        self.model_ = self._train(rows, 100 if self.tuning == "thesis" else 120, **chosen)

    def _train(self, rows: Rows, steps: int, *, units: float, decay: float) -> MLPClassifier:
        network = MLPClassifier(
            hidden_layer_sizes=(int(units),),
            activation="logistic" if self.tuning == "thesis" else "relu",
            solver="lbfgs",
            alpha=decay,
            max_iter=steps,
            random_state=self.random_state,
        )
        return fit_for_a_while(network, rows)
