"""The characteristics computed one column or pair at a time, straight from their definitions."""

from itertools import combinations, permutations

import numpy as np
import pandas as pd
from scipy import stats

from metakb.dataset import Dataset


def as_table(frame):
    """A dataset whose target is `class`, with every column that is not of floats nominal."""
    nominal = [name for name in frame if frame[name].dtype != float]
    return Dataset(frame.astype(dict.fromkeys(nominal, "category")), "class")


def random_frame(seed, rows=60, continuous=4, nominal=3, classes=3, gaps=0.0, categories=4):
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=rows)
    common = random.normal(size=rows) + labels
    columns = {
        f"x{i}": random.normal() * common + random.exponential(size=rows) for i in range(continuous)
    }
    for i in range(nominal):
        noise = random.integers(1 + categories // (i % 2 + 1), size=rows)
        columns[f"c{i}"] = np.where(random.random(rows) < random.random(), labels, noise).astype(
            str
        )
    frame = pd.DataFrame(columns, index=range(rows))
    return frame.mask(random.random(frame.shape) < gaps).assign(**{"class": labels.astype(str)})


def kalousis(frame):
    """The values that take more than counting."""
    labels = frame["class"]
    inputs = frame.drop(columns="class")
    numbers = [column for _, column in inputs.items() if column.dtype == float]
    nominals = [column for _, column in inputs.items() if column.dtype != float]
    cells = [cell.dropna() for x in numbers for _, cell in x.groupby(labels) if cell.nunique() > 1]
    filled = np.array([x.fillna(x.mean()) for x in numbers if x.nunique() > 1]).T
    tables = [_table(c, labels) for c in nominals if c.notna().any()]
    return {
        "skew": _mean([stats.skew(cell) for cell in cells]),
        "kurt": _mean([stats.kurtosis(cell, fisher=False) for cell in cells]),
        "hx": _mean([_bits(t.sum(1)) for t in tables]),
        "mi": _mean([_bits(t.sum(1)) + _bits(t.sum(0)) - _bits(t.ravel()) for t in tables]),
        **_shares("tauxy", [_tau(_table(a, b)) for a, b in permutations(nominals, 2)]),
        **_shares("tauxc", [_tau(table) for table in tables]),
        **_shares("rhoxy", [_pearson(a, b) for a, b in combinations(numbers, 2)], low=-1),
        **_shares("nasx", [column.isna().mean() for _, column in inputs.items()]),
        **_shares("r", _multiple_correlations(filled)),
        **_shares("pvalsxy", [_anova(x, c) for x in numbers for c in nominals]),
        **_shares("pvalsxc", [_anova(x, labels) for x in numbers]),
        **_discrimination(filled, labels.to_numpy()),
    }


def _mean(values):
    return np.mean(values) if values else None


def _bits(counts):
    return stats.entropy(counts, base=2)


def _shares(name, values, low=0):
    places = [min(9, int(round(10 * (v - low) / (1 - low), 9))) for v in values if v is not None]
    return {f"{name}.{i + 1}": _mean([place == i for place in places]) for i in range(10)}


def _shared(a, b):
    both = a.notna().to_numpy() & b.notna().to_numpy()
    return a.to_numpy()[both], b.to_numpy()[both]


def _table(a, b):
    a, b = _shared(a, b)
    return stats.contingency.crosstab(a, b).count if len(a) else np.empty((0, 0))


def _tau(table):
    if table.shape[1] < 2:
        return None
    shares = table / table.sum()
    chance = (shares.sum(0) ** 2).sum()
    return ((shares**2 / shares.sum(1, keepdims=True)).sum() - chance) / (1 - chance)


def _pearson(a, b):
    a, b = _shared(a, b)
    return np.corrcoef(a, b)[0, 1] if len(a) >= 3 and np.ptp(a) and np.ptp(b) else None


def _anova(x, grouping):
    x, grouping = _shared(x, grouping)
    groups = [x[grouping == label] for label in set(grouping)]
    if not 2 <= len(groups) < len(x) or not np.ptp(x):
        return None
    within = sum(len(group) * group.var() for group in groups)
    if not within:
        return 0
    freedom = len(groups) - 1, len(x) - len(groups)
    return stats.f.sf((len(x) * x.var() / within - 1) * freedom[1] / freedom[0], *freedom)


def _multiple_correlations(filled):
    if filled.ndim < 2 or filled.shape[1] < 2:
        return []
    scores = stats.zscore(filled)
    fits = []
    for position, x in enumerate(scores.T):
        others = np.delete(scores, position, axis=1)
        fits.append((others @ np.linalg.lstsq(others, x, rcond=1e-9)[0]).std())
    return fits


def _basis(matrix):
    vectors, sizes, _ = np.linalg.svd(matrix - matrix.mean(0), full_matrices=False)
    return vectors[:, sizes > 1e-9 * sizes[0]]


def _discrimination(filled, labels):
    names = sorted(set(labels))
    if len(names) < 2 or not filled.size:
        return dict.fromkeys(["rho.max", "frac1", "sd.ratio"])
    indicators = (labels[:, None] == np.array(names)).astype(float)
    squares = np.linalg.svdvals(_basis(stats.zscore(filled)).T @ _basis(indicators)) ** 2
    if perfect := (squares > 1 - 1e-9).sum():
        first = 1 / perfect
    else:
        first = squares[0] / (1 - squares[0]) / (squares / (1 - squares)).sum()
    return {
        "rho.max": squares[0] ** 0.5,
        "frac1": first if squares[0] > 1e-12 else None,
        "sd.ratio": _sd_ratio([filled[labels == name] for name in names]),
    }


def _sd_ratio(classes):
    p, k = classes[0].shape[1], len(classes)
    for rows in classes:
        if len(rows) <= p or not np.ptp(rows, axis=0).all():
            return None
        if np.linalg.eigvalsh(np.atleast_2d(np.corrcoef(rows.T)))[0] < 1e-10:
            return None
    freedom = np.array([len(rows) - 1 for rows in classes])
    covariances = np.array([np.atleast_2d(np.cov(rows.T)) for rows in classes])
    pooled = np.average(covariances, axis=0, weights=freedom)
    g = 1 - (2 * p**2 + 3 * p - 1) / (6 * (p + 1) * (k - 1)) * (sum(1 / freedom) - 1 / sum(freedom))
    m = g * freedom @ (np.linalg.slogdet(pooled)[1] - np.linalg.slogdet(covariances)[1])
    return np.exp(m / (p * sum(freedom)))
