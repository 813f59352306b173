"""Imputing, scaling and encoding, learned from training rows only."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metakb.loaders.labels import as_known

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]

MOST_CATEGORIES = 100


def is_continuous(dtype: Any) -> bool:
    return pd.api.types.is_numeric_dtype(dtype) and not pd.api.types.is_bool_dtype(dtype)


@dataclass(frozen=True)
class Encoded:
    """Inputs as numbers: standardised continuous columns, and category codes below `levels`."""

    continuous: Floats
    codes: Ints
    levels: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.continuous)

    def take(self, rows: Ints) -> Encoded:
        return Encoded(self.continuous[rows], self.codes[rows], self.levels)

    @cached_property
    def matrix(self) -> Floats:
        """One column per continuous input, one per yes/no input, else one per category."""
        blocks = [self.continuous]
        for codes, levels in zip(self.codes.T, self.levels, strict=True):
            blocks.append(codes[:, None] == np.arange(1 if levels == 2 else 0, levels))
        return np.hstack(blocks, dtype=np.float64)


class Encoder:
    """Fills a continuous gap with the mean and flags it; a nominal gap is a category.

    Only the `MOST_CATEGORIES` commonest categories of a column are told apart. The others, and
    any that training did not show, get the code -1.
    """

    def __init__(self, continuous: Floats, nominal: pd.DataFrame) -> None:
        present = np.isfinite(continuous)
        counts = np.maximum(present.sum(axis=0), 1)
        self._mean = np.where(present, continuous, 0).sum(axis=0) / counts
        centred = np.where(present, continuous - self._mean, 0)
        spread = np.sqrt((centred**2).sum(axis=0) / counts)
        # The mean of a constant column can be off by rounding, which must not be scaled up.
        varies = spread > 1e-14 * np.abs(self._mean)
        self._spread = np.where(varies, spread, np.inf)
        self._gappy = np.flatnonzero(~present.all(axis=0))
        self._categories = [_commonest(column) for _, column in nominal.items()]

    def encode(self, continuous: Floats, nominal: pd.DataFrame) -> Encoded:
        present = np.isfinite(continuous)
        scaled = np.where(present, continuous - self._mean, 0) / self._spread
        codes = np.empty((len(scaled), len(self._categories)), dtype=np.intp)
        for position, (_, column) in enumerate(nominal.items()):
            codes[:, position] = _codes(column, self._categories[position])
        return Encoded(
            scaled,
            np.hstack([codes, ~present[:, self._gappy]]),
            tuple(map(len, self._categories)) + (2,) * len(self._gappy),
        )


def _factorise(column: pd.Series) -> tuple[Ints, list[str | None]]:
    found, labels = column.array.factorize(use_na_sentinel=False)
    return found, [None if pd.isna(label) else str(label) for label in labels.tolist()]


def _codes(column: pd.Series, known: dict[str | None, int]) -> Ints:
    found, labels = _factorise(column)
    kind = column.cat.categories.dtype if column.dtype == "category" else column.dtype
    if pd.api.types.is_numeric_dtype(kind):
        labels = as_known(labels, known)
    return np.array([known.get(label, -1) for label in labels], dtype=np.intp)[found]


def _commonest(column: pd.Series) -> dict[str | None, int]:
    found, labels = _factorise(column)
    order = np.argsort(-np.bincount(found), kind="stable")[:MOST_CATEGORIES]
    kept = dict.fromkeys(labels[position] for position in order)
    return {label: code for code, label in enumerate(kept)}
