import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metakb.dataset import Dataset
from metakb.errors import UserError
from tests.tables import mixed_dataset, mixed_frame

POSITIONS = st.lists(st.integers(0, 9), min_size=10, max_size=20)


def test_aspects_divide_the_columns():
    dataset = Dataset(mixed_frame(), "class", aspects={"weight": ["z"]})
    assert list(dataset.inputs) == ["x", "y", "colour"]
    assert list(dataset.aspect("weight")) == ["z"]
    assert dataset.response.name == "class"


def test_mistyped_names_get_the_nearest():
    with pytest.raises(UserError, match="Did you mean 'class'"):
        Dataset(mixed_frame(), "clas")
    with pytest.raises(UserError, match="Did you mean 'input'"):
        mixed_dataset().aspect("inputs")


def test_complete_rows_lack_no_input():
    frame = mixed_frame()
    assert Dataset(frame, "class").complete_rows.tolist() == frame.dropna().index.tolist()


@given(POSITIONS, POSITIONS)
def test_views_stack(first, second):
    frame = mixed_frame(10)
    view = Dataset(frame, "class").rows(first).columns(lambda X: X[["x"]] * 2).rows(second)
    expected = frame.iloc[first].iloc[second]
    assert len(view) == len(second)
    assert view.inputs["x"].tolist() == (2 * expected["x"]).tolist()
    assert view.response.tolist() == expected["class"].tolist()
    twice = Dataset(frame, "class").rows(first).rows(second)
    assert twice.inputs["x"].tolist() == expected["x"].tolist()


def test_nothing_read_from_a_dataset_or_view_can_change_it():
    dataset = mixed_dataset()
    before = dataset.inputs.copy()

    def vandal(inputs):
        inputs.loc[:, "x"] = 0.0
        return inputs

    view = dataset.columns(vandal)
    for readable in (dataset, dataset.rows([0, 0]), view):
        inputs = readable.inputs
        inputs.loc[:, "y"] = 0.0
    pd.testing.assert_frame_equal(dataset.inputs, before)
    assert view.inputs["y"].equals(before["y"])


def test_a_fingerprint_follows_content_and_not_names():
    frame = mixed_frame().assign(zero=0.0, gap=np.nan)

    def fingerprint(frame, target="class"):
        return Dataset(frame, target).fingerprint

    same = frame.rename(columns={"x": "width"}).assign(zero=-0.0, gap=-np.nan)
    assert fingerprint(same) == fingerprint(frame)
    others = [frame.assign(x=frame.x + 1e-9), frame.drop(columns="y"), frame[1:]]
    prints = [fingerprint(frame), fingerprint(frame, "colour"), *map(fingerprint, others)]
    assert len(set(prints)) == len(prints)
