import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_rgba_array
from scipy.spatial.distance import pdist

from metakb.report.lettering import LONGEST, columns, for_browser, labels, legible
from metakb.report.palette import COLOURS, Palette
from metakb.report.words import duration, listed
from tests.report.studies import AWKWARD

# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
VISION = {
    "normal": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


@pytest.mark.parametrize("vision", VISION)
def test_colours_stay_apart(vision):
    rgb = to_rgba_array(COLOURS)[:, :3]
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    seen = (linear @ np.transpose(VISION[vision])).clip(0, 1)
    x, y, z = np.cbrt(seen @ TO_XYZ.T / TO_XYZ.sum(axis=1)).T
    lab = np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])
    assert pdist(lab[:12]).min() > 15
    assert pdist(lab).min() > 10


def test_standard_learners_keep_their_colour_and_no_two_share_one():
    others = [f"model {number}" for number in range(28)]
    many = Palette(["svm", "lda", *others])
    assert many.colour("svm") == Palette(["svm"]).colour("svm")
    assert len({many.colour(name) for name in ["svm", "lda", *others]}) == 30
    names = [str(number) for number in range(219)]
    crowd = Palette(names)
    assert len({(crowd.colour(name), crowd.symbol(name)) for name in names}) == 219


@given(
    st.sets(
        st.lists(st.sampled_from(["a" * 20, "b", "木" * 9, " ", "\n"]), max_size=6).map("".join)
    )
)
def test_labels_are_short_and_distinct(names):
    with for_browser():
        found = labels(names)
    assert len(set(found.values())) == len(names)
    assert all(columns(text) <= LONGEST + 5 and "\n" not in text for text in found.values())


def test_long_names_keep_the_part_that_differs():
    three, six = labels(AWKWARD[-2:]).values()
    assert "=3" in three and "=6" in six


def test_a_letter_without_a_font_is_left_to_the_browser_or_replaced():
    unassigned = "\U000e0fff"
    assert legible(f"лес{unassigned}") == "лес?"
    with for_browser():
        assert legible(unassigned) == unassigned


def test_words():
    times = [0, 0.0004, 0.25, 9.96, 90, 7200, None]
    assert list(map(duration, times)) == ["0 s", "400 µs", "250 ms", "10 s", "1.5 min", "2 h", "–"]
    assert [listed("abcdefg"[:n]) for n in (1, 3, 7)] == [
        "a",
        "a, b and c",
        "a, b, c, d and 3 more",
    ]
