import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metakb.benchmark.measure import measure
from metakb.benchmark.protocols import PROTOCOLS, out_of_bootstrap, stratified_fold
from metakb.dataset import Dataset
from metakb.learners import STANDARD, THESIS
from metakb.learners.base import TableClassifier
from tests.tables import awkward_frames, mixed_dataset, mixed_frame

LABELS = st.lists(st.integers(0, 3), min_size=1, max_size=60).map(lambda y: np.array([0, 1, *y]))
AWKWARD = awkward_frames()


@given(LABELS, st.integers(0, 99), st.integers(1, 30))
def test_a_bootstrap_tests_exactly_the_rows_not_drawn(labels, seed, number):
    train, test = out_of_bootstrap(labels, seed, number)
    assert len(train) == len(labels)
    assert len(set(labels[train])) > 1
    assert set(test) == set(range(len(labels))) - set(train) != set()


@given(LABELS, st.integers(0, 99))
def test_a_cross_validation_tests_each_row_once_and_spreads_each_class(labels, seed):
    splits = [stratified_fold(labels, seed, n + 1) for n in range(min(10, len(labels)))]
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(labels)))
    assert all(sorted([*train, *test]) == list(range(len(labels))) for train, test in splits)
    counts = np.array([np.bincount(labels[test], minlength=4) for _, test in splits])
    assert np.ptp(counts, axis=0).max() <= 1


class AlwaysFirst(TableClassifier):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.zeros(len(X))


def test_balanced_error_weighs_classes_alike():
    dataset = mixed_dataset(rows=200)
    first = np.flatnonzero(dataset.response == "c0")
    lopsided = dataset.rows([*first, *first, *range(200)])
    result = measure(lopsided, AlwaysFirst(), PROTOCOLS["cv"], 0, 1)
    assert (result.error, result.balanced_error) == (0.25, 0.5)


@pytest.mark.parametrize(
    ("protocol", "name"), [*(("standard", n) for n in STANDARD), *(("thesis", n) for n in THESIS)]
)
def test_with_shuffled_labels_no_learner_beats_the_majority_class(protocol, name):
    frame = mixed_frame(160)
    frame["class"] = frame["class"].sample(frac=1, random_state=0).array
    dataset = Dataset(frame, "class")
    result = measure(dataset, STANDARD[name](), PROTOCOLS[protocol], 0, 1)
    assert result.error > 0.5 - 2.5 * np.sqrt(0.25 / (0.368 * len(dataset)))


@pytest.mark.parametrize("table", AWKWARD)
def test_every_learner_copes_with_an_awkward_table(table):
    dataset = Dataset(AWKWARD[table], "class")
    for learner in STANDARD.values():
        error = measure(dataset, learner(), PROTOCOLS["standard"], 0, 1).error
        assert error < (0.9 if table == "60 x 2,000" else 0.5), learner
