"""Scaling, the NA-aware distance and the kernel, in numpy. NaN stands for "not applicable"."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

POWERS = {"kalousis": 2, "bhatt": 1}
"""The two distances differ only in the power of each difference."""


def scale(vectors: ArrayLike) -> Floats:
    """Min-max scale each column of (datasets, values). A zero range scales to 0."""
    matrix = np.asarray(vectors, dtype=np.float64)
    low = np.fmin.reduce(matrix, axis=0)
    span = np.fmax.reduce(matrix, axis=0) - low
    return np.asarray((matrix - low) / np.where(span > 0, span, np.inf))


def na_distance(a: ArrayLike, b: ArrayLike, power: ArrayLike = 2) -> Floats:
    """Sum |a - b|^power over the last axis, counting 1 where just one side is NaN.

    The arguments broadcast, so one scaled vector can be compared with a matrix of them.
    """
    left, right = np.asarray(a, dtype=np.float64), np.asarray(b, dtype=np.float64)
    terms = np.abs(left - right)
    # Numpy raises to one power ten times as fast as to an array of them.
    terms **= np.max(power) if np.ptp(power) == 0 else power
    return np.asarray(np.where(np.isnan(terms), np.isnan(left) != np.isnan(right), terms).sum(-1))


def epanechnikov(distance: ArrayLike, bandwidth: ArrayLike) -> Floats:
    """0.75 (1 - (distance / bandwidth)^2) inside the bandwidth, and 0 outside."""
    d, h = np.asarray(distance, dtype=np.float64), np.asarray(bandwidth, dtype=np.float64)
    with np.errstate(all="ignore"):
        return np.where(d < h, 0.75 * (1 - (d / h) ** 2), 0.0)
