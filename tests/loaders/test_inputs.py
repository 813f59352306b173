import pandas as pd
import pytest

from metakb.loaders.datasets import read_dataset
from metakb.loaders.errors import UserError
from metakb.loaders.inputs import read_inputs

TRAINING = (
    "age,spend,joined,zone,plan,class\n"
    '?,"$2,647.34",31/01/2024,1,Basic,no\n'
    "63,$20.89,18/12/2024,2,?,yes\n"
    "32,$7.00,26/09/2024,,Plus,no\n"
)
KINDS = {"age": False, "spend": False, "joined": False, "zone": True, "plan": True}


def like(kinds):
    types = {name: "category" if is_nominal else float for name, is_nominal in kinds.items()}
    return pd.DataFrame(columns=list(kinds)).astype(types)


@pytest.mark.parametrize("given", [str, pd.read_csv])
@pytest.mark.parametrize("rows", [[0], [1], [2, 0, 1]])
def test_new_rows_read_as_they_did_in_the_dataset(write, given, rows):
    trained = read_dataset(write(TRAINING), nominal=["zone"]).frame[list(KINDS)]
    header, *lines = TRAINING.splitlines(keepends=True)
    new = write(header.upper() + "".join(lines[row] for row in rows), "new.csv")
    expected = trained.take(rows).reset_index(drop=True)
    pd.testing.assert_frame_equal(
        read_inputs(given(new), like(KINDS), {}), expected, check_categorical=False
    )


def test_a_frame_keeps_its_index_and_its_empty_rows():
    frame = pd.DataFrame({"x": ["1.5", None], "id": ["a", "b"]}, index=[7, 7])
    expected = pd.DataFrame({"x": [1.5, None]}, index=[7, 7])
    pd.testing.assert_frame_equal(read_inputs(frame, like({"x": False}), {}), expected)


@pytest.mark.parametrize(
    ("kinds", "message"),
    [({"plan": False}, "line 2: 'Basic' in column 'plan' is not"), ({"zon": True}, "mean 'zone'")],
)
def test_what_does_not_fit_is_named(write, kinds, message):
    with pytest.raises(UserError, match=message):
        read_inputs(write(TRAINING), like(kinds), {})
