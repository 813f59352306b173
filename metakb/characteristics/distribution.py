"""Sums up any number of values in a known range without keeping them."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

BINS = 10


class Distribution:
    """The histogram and mean size of the values that are not NaN, given in batches."""

    def __init__(
        self, batches: Iterable[ArrayLike], low: float = 0, high: float = 1, bins: int = BINS
    ) -> None:
        self._counts = np.zeros(bins, dtype=np.intp)
        self._magnitude = 0.0
        for batch in batches:
            values = np.asarray(batch, dtype=float)
            values = values[~np.isnan(values)]
            # Rounding first puts 0.3 in the same bin whether it came out a hair low or high.
            places = np.round(bins * (values - low) / (high - low), 9)
            self._counts += np.bincount(places.clip(0, bins - 1).astype(np.intp), minlength=bins)
            self._magnitude += float(np.abs(values).sum())

    def shares(self) -> list[float | None]:
        """The share of the values in each bin; all None if there is no value."""
        total = int(self._counts.sum())
        return [int(count) / total if total else None for count in self._counts]

    def mean_magnitude(self) -> float | None:
        total = int(self._counts.sum())
        return self._magnitude / total if total else None
