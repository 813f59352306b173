"""Seeded tables and studies of any shape, for timing."""

import numpy as np
import pandas as pd


def table(
    rows: int,
    inputs: int,
    *,
    nominal_share: float = 0.2,
    classes: int = 3,
    missing: float = 0,
    seed: int = 0,
) -> pd.DataFrame:
    """Correlated inputs with text in the nominal ones, and a `class` that is hard but learnable."""
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(rows) % classes)
    # Two clouds for each class, so that no linear learner is simply right.
    clouds = random.normal(size=(2 * classes, 8))
    hidden = clouds[2 * labels + random.integers(2, size=rows)] + random.normal(size=(rows, 8))
    levels = pd.array([f"v{code}" for code in range(max(classes, 5))], dtype="str")
    columns = {}
    for position in range(inputs):
        values = hidden @ random.normal(size=8) / 4 + random.normal(size=rows)
        if position < inputs * nominal_share:
            cells = pd.Series(levels.take(np.digitize(values, [-1.2, -0.4, 0.4, 1.2])))
        else:
            cells = pd.Series(values.round(4))
        columns[f"x{position}"] = cells.mask(random.random(rows) < missing) if missing else cells
    return pd.DataFrame(columns | {"class": levels.take(labels)})


def study(
    datasets: int, algorithms: int, *, passes: int = 10, absent: float = 0.05, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Long results, a share of their cells `absent`, and 40 characteristics that explain them."""
    random = np.random.default_rng(seed)
    traits = random.normal(size=(datasets, 5))
    affinity = traits @ random.normal(size=(5, algorithms)) / 8 + random.normal(size=algorithms) / 4
    errors = random.uniform(0.03, 0.3, size=(datasets, 1)) * np.exp(affinity)
    seconds = np.exp(traits[:, :1] + random.normal(size=algorithms))
    row, column = np.nonzero(random.random(errors.shape) >= absent)
    row, column = row.repeat(passes), column.repeat(passes)
    names = np.array([f"d{number}" for number in range(datasets)])
    results = pd.DataFrame(
        {
            "dataset": names[row],
            "algorithm": np.array([f"a{number}" for number in range(algorithms)])[column],
            "pass": np.arange(len(row)) % passes + 1,
            "error": (errors[row, column] + random.normal(0, 0.02, len(row))).clip(0, 1).round(5),
            "seconds": (seconds[row, column] * random.uniform(0.8, 1.2, len(row))).round(4),
        }
    )
    values = traits @ random.normal(size=(5, 40)) + random.normal(size=(datasets, 40))
    return results, pd.DataFrame(values.round(4)).add_prefix("c").assign(dataset=names)
