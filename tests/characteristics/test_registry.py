import subprocess
import sys

import pytest

from metakb import UserError
from metakb.characteristics import (
    compute,
    compute_lists,
    descriptions,
    list_names,
    members,
    register,
    registry,
    scalar,
)
from tests.characteristics.by_definition import as_table, random_frame

SIZES = {"kalousis": 95, "statlog": 16, "metal": 27, "bhatt": 12}


@pytest.fixture(autouse=True)
def own_lists(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})


@pytest.mark.parametrize(("name", "size"), SIZES.items())
def test_every_value_has_a_line_that_says_if_it_can_be_null(name, size):
    lines = descriptions(name)
    barest = compute(as_table(random_frame(0, rows=1, continuous=0, nominal=0)), name)
    assert list(lines) == list(barest)
    assert len(lines) == size
    assert {n for n in lines if "NULL" in lines[n]} == {n for n in barest if barest[n] is None}


def test_a_histogram_describes_its_bins():
    lines = descriptions("kalousis")
    assert "[-0.2, 0)" in lines["rhoxy.5"]
    assert "[0.9, 1]" in lines["r.10"]


def test_a_user_extends_a_list_and_shared_members_are_measured_once():
    calls = []
    rarest = scalar(
        "rarest",
        "Rows in the rarest class.",
        lambda s: calls.append(s) or s.columns.class_sizes.min(),
    )
    register("mine", *members("statlog"), rarest)
    register("short", rarest, scalar("undefined", "Never there.", lambda s: float("nan")))
    frame = random_frame(0)
    found = compute_lists(as_table(frame), ["mine", "short", "statlog"])
    expected = frame["class"].value_counts().min()
    assert found["mine"] == {**found["statlog"], "rarest": expected}
    assert found["short"] == {"rarest": expected, "undefined": None}
    assert len(calls) == 1
    assert list_names()[-2:] == ["mine", "short"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: register("kalousis", *members("bhatt")), "is fixed"),
        (lambda: register("mine", *members("statlog"), *members("metal")), "'n' twice"),
        (lambda: register("mine"), "at least one"),
        (lambda: descriptions("kalusis"), "Did you mean 'kalousis'"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(UserError, match=message):
        mistake()


def test_the_slow_libraries_stay_unloaded():
    script = (
        "import sys, metakb.characteristics; print({'sklearn', 'scipy.stats'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
