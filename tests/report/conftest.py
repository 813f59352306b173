import numpy as np
import pandas as pd
import pytest

from tests.report.studies import AWKWARD, make


@pytest.fixture(scope="session")
def two(tmp_path_factory):
    """Two datasets and four algorithms. svm fails on iris."""
    path = tmp_path_factory.mktemp("two") / "kb.duckdb"
    return make(path, ["iris", "sonar"], ["lda", "knn", "tree", "svm"])


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """Datasets and algorithms whose names are long, not Latin, or look like markup."""
    path = tmp_path_factory.mktemp("awkward") / "kb.duckdb"
    return make(path, AWKWARD, [*AWKWARD, "lda", "svm"])


@pytest.fixture(scope="session")
def table():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(80, 3)), columns=["a", "b", "c"])
    frame["owner"] = random.choice(["Private Person", "Other Person"], 80)
    frame["churned"] = np.where(frame["a"] + frame["b"] > 0, "yes", "no")
    return frame
