"""The interface of every meta-learner that runs in Python."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import numpy as np

from metakb.advice.experience import Experience, Floats, Ints


@dataclass(frozen=True)
class Verdict:
    """One entry per algorithm. Lowest `cost` ranks first, and NaN (no evidence) last.

    `columns` are what is shown beside the rank: `score`, and any of the others that
    `suggest()` has in SQL, such as `expected`.
    """

    cost: Floats
    columns: dict[str, Any] = field(default_factory=dict)


class Ranker(Protocol):
    def fit(self, experience: Experience) -> Self: ...

    def rank(self, values: Floats) -> list[Verdict]:
        """A verdict for each row of characteristics."""
        ...


def comparable(cost: Floats) -> Floats:
    """Costs that tie when equal up to rounding, as they do in SQL, with no evidence last."""
    return np.where(np.isnan(cost), np.inf, cost.round(10))


def best_first(cost: Floats) -> Ints:
    """Positions in order of cost. Algorithms are held by name, so ties are listed by name."""
    return np.argsort(comparable(cost), kind="stable")


def ranks(cost: Floats) -> Ints:
    """1 for the lowest cost; equal costs share a rank."""
    return np.sort(comparable(cost)).searchsorted(comparable(cost)) + 1
