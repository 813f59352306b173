import sys
from dataclasses import replace

import pytest
from sklearn.base import BaseEstimator

from metakb.benchmark.algorithms import resolve_algorithms
from metakb.benchmark.measure import measure
from metakb.benchmark.pools import open_pool
from metakb.benchmark.protocols import PROTOCOLS
from metakb.benchmark.running import run_trials
from metakb.benchmark.tasks import Measurement, Trial
from metakb.errors import UserError
from metakb.learners import KNN, STANDARD
from tests.benchmark.troublemakers import Troublemaker
from tests.tables import mixed_dataset

DATASET = mixed_dataset()


@pytest.fixture(scope="module")
def pool():
    with open_pool(2) as pool:
        yield pool


def trial(spec, pass_number=1, timeout=120):
    [algorithm] = resolve_algorithms(spec)
    return Trial(algorithm, "standard", 7, pass_number, timeout)


def results(pool, trials):
    outcomes = run_trials(pool, [(DATASET, trial) for trial in trials])
    by_trial = {outcome.trial: outcome.result for outcome in outcomes}
    return [by_trial[trial] for trial in trials]


def test_errors_do_not_depend_on_the_worker_or_on_what_it_ran_before(pool):
    guesses = [trial({f"copy{copy}": Troublemaker()}, n) for copy in range(3) for n in (1, 2)]
    knn, *guessed = results(pool, [trial("knn"), *guesses])
    assert knn.error == measure(DATASET, KNN(), PROTOCOLS["standard"], 7, 1).error
    errors = [(result.error, result.balanced_error) for result in guessed]
    assert errors[0] != errors[1]
    assert errors == errors[:2] * 3
    assert {result.parameters["threads"] for result in guessed} == {1}


def test_no_learner_is_billed_for_an_import(pool):
    class Watching(BaseEstimator):
        def __init__(self, learner):
            self.learner = learner

        def fit(self, X, y):
            before = set(sys.modules)
            self.learner.fit(X, y).predict(X)
            self.best_params_ = {"imported": sorted(set(sys.modules) - before)}
            return self

        def predict(self, X):
            return self.learner.predict(X)

    watched = [trial(Watching(STANDARD[name]())) for name in ("lda", "lightgbm", "xgboost")]
    assert [result.parameters["imported"] for result in results(pool, watched)] == [[]] * 3


def test_every_kind_of_trouble_is_a_result_and_the_rest_go_on(pool):
    expected = {
        "raise": ("failed", "ValueError: no way (troublemakers.py:"),
        "exit": ("failed", "SystemExit: 3"),
        "allocate": ("memout", "MemoryError"),
        "hang": ("timeout", "time limit of 0.5 s"),
        "killed": ("memout", "signal 9"),
        "segfault": ("crashed", "signal 11"),
    }
    trials = [trial(Troublemaker(t), timeout=0.5 if t == "hang" else 120) for t in expected]
    *failures, last = results(pool, [*trials, trial("lda", timeout=float("inf"))])
    for failure, (status, words) in zip(failures, expected.values(), strict=True):
        assert failure.status == status
        assert words in failure.reason
    assert isinstance(last, Measurement)


def test_an_algorithm_that_a_worker_cannot_load_is_an_error_and_no_result(pool):
    needy = replace(trial("lda").algorithm, modules=("absent_library",))
    with pytest.raises(UserError, match="No module named 'absent_library'"):
        results(pool, [Trial(needy, "standard", 0, 1)])


def test_a_deadline_passes_and_leaving_stops_what_still_runs():
    with open_pool(1) as pool:
        assert pool.next() is None
        pool.submit(DATASET, trial(Troublemaker("hang")))
        pool.submit(DATASET, trial(Troublemaker("hang")))
        assert pool.next(0.05) is None
        assert pool.next(-1) is None
        assert pool.pending == 2


def test_jobs_must_be_positive():
    with pytest.raises(UserError, match="at least 1"):
        open_pool(0)
