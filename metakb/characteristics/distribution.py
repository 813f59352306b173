"""Sums up any number of values in a known range without keeping them."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

BINS = 10
INNER_EDGES = (np.arange(1, BINS) - 5e-10) / BINS
"""Where the bins of a share begin, but for the first, allowing for the rounding in `add`."""


class Distribution:
    """The histogram and mean size of the values that are not NaN, given in batches."""

    def __init__(
        self, batches: Iterable[ArrayLike] = (), low: float = 0, high: float = 1, bins: int = BINS
    ) -> None:
        self._low, self._high, self._bins = low, high, bins
        self._counts = np.zeros(bins, dtype=np.intp)
        self._magnitude = 0.0
        for batch in batches:
            self.add(batch)

    def add(self, batch: ArrayLike) -> None:
        values = np.asarray(batch, dtype=float)
        values = values[~np.isnan(values)]
        # Rounding first puts 0.3 in the same bin whether it came out a hair low or high.
        places = np.round(self._bins * (values - self._low) / (self._high - self._low), 9)
        places = places.clip(0, self._bins - 1).astype(np.intp)
        self._counts += np.bincount(places, minlength=self._bins)
        self._magnitude += float(np.abs(values).sum())

    def shares(self) -> list[float | None]:
        """The share of the values in each bin; all None if there is no value."""
        total = int(self._counts.sum())
        return [int(count) / total if total else None for count in self._counts]

    def mean_magnitude(self) -> float | None:
        total = int(self._counts.sum())
        return self._magnitude / total if total else None
