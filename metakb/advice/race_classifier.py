"""A race as a scikit-learn classifier."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from time import monotonic
from typing import Any, Self, cast

import cloudpickle
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.metaestimators import available_if

from metakb.advice.racing import PROTOCOL, Runner, check_race, prior
from metakb.benchmark.algorithms import AlgorithmSpec, resolve_algorithms
from metakb.benchmark.pools import open_pool
from metakb.dataset import Dataset
from metakb.errors import UserError
from metakb.learners.base import TableClassifier
from metakb.loaders.identifiers import why_set_aside
from metakb.progress import progress
from metakb.store.database import Store

log = logging.getLogger("metakb")


def _winner_gives_probabilities(race: RaceClassifier) -> bool:
    return not hasattr(race, "estimator_") or hasattr(race.estimator_, "predict_proba")


class RaceClassifier(TableClassifier):
    """Races `algorithms` for `budget` seconds, then fits the winner on all rows.

    The store at `db` supplies the expectations and is not changed. After `fit`, `winner_` names
    the winner, `estimator_` is its fitted model and `race_` holds the standings. What finishes
    within the budget depends on the machine, so two fits can differ.

    As in `race`, a DataFrame's identifiers and free text are set aside unless `keep` names them.
    `set_aside_` maps each to the reason.
    """

    def __init__(
        self,
        *,
        budget: float = 60,
        algorithms: AlgorithmSpec = None,
        metric: str = "error",
        keep: Sequence[str] = (),
        jobs: int | None = None,
        db: str | os.PathLike[str] | None = None,
        random_state: int = 0,
    ) -> None:
        self.budget = budget
        self.algorithms = algorithms
        self.metric = metric
        self.keep = keep
        self.jobs = jobs
        self.db = db
        self.random_state = random_state

    @progress("Fitting")
    def fit(self, X: Any, y: ArrayLike) -> Self:
        started = monotonic()
        check_race(self.budget, self.metric)
        inputs = self._as_table(X, reset=True)
        labels = self._read_labels(inputs, y)
        self.set_aside_ = self._no_inputs(inputs) if isinstance(X, pd.DataFrame) else {}
        inputs = inputs.drop(columns=list(self.set_aside_))
        target = "_".join(["class", *sorted(inputs.columns, key=len)[-1:]])
        dataset = Dataset(inputs.assign(**{target: pd.Categorical(labels)}), target)
        with open_pool(self.jobs) as pool:
            algorithms = {one.name: one for one in resolve_algorithms(self.algorithms)}
            with Store(self.db).read(lookup=True) as db:
                forecast, _ = prior(
                    db, dataset, list(algorithms), study=PROTOCOL, metric=self.metric
                )
            runner = Runner(
                dataset,
                list(algorithms.values()),
                forecast,
                metric=self.metric,
                seed=self.random_state,
            )
            self.race_ = runner.run(pool, started, self.budget)
        self.winner_ = self.race_.winner
        self.estimator_ = cloudpickle.loads(algorithms[self.winner_].pickled).fit(inputs, labels)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        inputs = self._used_inputs(X)
        return np.asarray(self.classes_[self.estimator_.predict(inputs)])

    @available_if(_winner_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Absent if the winner, an SVM say, gives no probabilities."""
        inputs = self._used_inputs(X)
        return np.asarray(self.estimator_.predict_proba(inputs))

    def _no_inputs(self, inputs: pd.DataFrame) -> dict[str, str]:
        """In a table sorted by class, a row number would win the race and predict nothing."""
        kept = [self.keep] if isinstance(self.keep, str) else self.keep
        reasons = {}
        for name in inputs.columns.difference(list(kept), sort=False):
            if reason := why_set_aside(name, cast("Any", inputs[name].values), len(inputs)):
                log.warning("Set aside %r (%s). `keep` uses such a column anyway.", name, reason)
                reasons[name] = reason
        if len(reasons) == inputs.shape[1]:
            raise UserError("Every column was set aside. Name those to use in `keep`.")
        return reasons

    def _used_inputs(self, X: Any) -> pd.DataFrame:
        return self._as_table(X, reset=False).drop(columns=list(self.set_aside_))

    def _as_table(self, X: Any, *, reset: bool) -> pd.DataFrame:
        """Float and categorical columns, as a `Dataset` holds them, under the caller's names."""
        numbers, nominal = self._read_inputs(X, reset=reset)
        continuous = iter(np.where(np.isfinite(numbers), numbers, np.nan).T)
        categories = (pd.Categorical(column.astype("str")) for _, column in nominal.items())
        names = getattr(self, "feature_names_in_", [f"x{n}" for n in range(self.n_features_in_)])
        kinds = self.nominal_ if self.nominal_.any() else [False] * len(names)
        return pd.DataFrame(
            {
                n: next(categories) if is_nominal else next(continuous)
                for n, is_nominal in zip(names, kinds, strict=True)
            }
        )
