"""The outcome of the Friedman and Wilcoxon-Nemenyi-McDonald-Thompson tests, at 5%.

Ranks, the statistic, the critical difference and the places are the store's SQL, which the `podium`
view shares. This adds the p-values, which SQL cannot compute, and the words.
"""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from math import sqrt
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from metakb.display import Displayed, View

if TYPE_CHECKING:
    import pandas as pd

ALPHA = 0.05
_MOST_NAMED = 5


@dataclass(frozen=True)
class Standing:
    """`spread` is the sample standard deviation. Only a tested algorithm has a `mean_rank`."""

    place: int
    algorithm: str
    mean: float | None
    spread: float | None
    mean_rank: float | None
    failed: bool


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    """Algorithms compared over *blocks*: a dataset's passes, or a study's datasets.

    `standings` are in podium order. `values` has a row per block and a column per standing, NaN for
    a gap, and `tested` marks the blocks that the tests used. The critical difference is in
    mean ranks. On `uneven` of the tested datasets, the algorithms have unequal passes.
    """

    study: str
    dataset: str | None
    measure: str
    standings: tuple[Standing, ...]
    friedman: float
    critical_difference: float | None
    values: NDArray[np.float64]
    tested: NDArray[np.bool_]
    uneven: int = 0

    @property
    def blocks(self) -> int:
        return int(self.tested.sum())

    @property
    def ranked(self) -> list[tuple[str, float]]:
        """The tested algorithms with their mean ranks, lowest first."""
        pairs = [(s.algorithm, s.mean_rank) for s in self.standings if s.mean_rank is not None]
        return sorted(pairs, key=lambda pair: pair[1])

    @property
    def p_value(self) -> float:
        """Friedman's, for the hypothesis that all tested algorithms are alike."""
        return float(chdtrc(len(self.ranked) - 1, self.friedman)) if self.friedman > 0 else 1.0

    def groups(self) -> list[tuple[str, ...]]:
        """The longest runs of `ranked` in which no two differ, as a plot's bars join them."""
        ranked = self.ranked
        reach = self.critical_difference if self.p_value <= ALPHA else None
        runs: list[tuple[str, ...]] = []
        for start, (_, first) in enumerate(ranked):
            run = tuple(name for name, rank in ranked[start:] if rank - first < (reach or np.inf))
            if not runs or run[-1] != runs[-1][-1]:
                runs.append(run)
        return runs

    def pairwise_p_values(self) -> pd.DataFrame:
        """For every two tested algorithms, adjusted for there being that many pairs."""
        import pandas as pd
        from scipy.stats import studentized_range

        ranks, count = pd.Series(dict(self.ranked), dtype=float), len(self.ranked)
        p_values = np.ones((count, count))
        if count > 1:
            gaps = np.abs(np.subtract.outer(ranks.to_numpy(), ranks.to_numpy()))
            distinct, positions = np.unique(gaps.round(12), return_inverse=True)
            standard_error = sqrt(count * (count + 1) / (12 * self.blocks))
            p_values = studentized_range.sf(distinct / standard_error, count, np.inf)[positions]
        return pd.DataFrame(p_values, index=ranks.index, columns=ranks.index)

    def rows(self) -> list[dict[str, Any]]:
        """A row per algorithm, each with the figures of the whole test."""
        test = {
            "blocks": self.blocks,
            "blocks_dropped": len(self.tested) - self.blocks,
            "friedman": self.friedman,
            "p_value": self.p_value,
            "critical_difference": self.critical_difference,
        }
        subject = {"study": self.study, "dataset": self.dataset, "measure": self.measure}
        return [subject | asdict(standing) | test for standing in self.standings]

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(map(asdict, self.standings))

    @property
    def verdict(self) -> str:
        subject = f"{self.dataset!r} in " if self.dataset is not None else ""
        over = f"By {self.measure} on {subject}study {self.study!r}, {self._count(self.blocks)}"
        if self.blocks < 2 or len(self.ranked) < 2:
            return f"{over}: no test, which needs two algorithms that share {self._count(2)}."
        finding = "the algorithms differ" if self.p_value <= ALPHA else "no difference is shown"
        if self.p_value <= ALPHA and len(self.groups()) == 1:
            finding += ", but no single pair does yet"
        return (
            f"{over}: {finding} (Friedman {self.friedman:.2f}, p = {self.p_value:.2g}). "
            f"The critical difference is {self.critical_difference:.2f} mean ranks."
        )

    @property
    def gaps(self) -> str:
        """How failures and missing results were treated."""
        notes = []
        if failed := [standing.algorithm for standing in self.standings if standing.failed]:
            notes.append(f"Placed last and not tested, having failed most passes: {_few(failed)}.")
        if dropped := len(self.tested) - self.blocks:
            absences = zip(self.standings, np.isnan(self.values).sum(axis=0), strict=True)
            lacking = Counter({s.algorithm: n for s, n in absences if n and not s.failed})
            named = _few(f"{name} lacks {count}" for name, count in lacking.most_common())
            notes.append(
                f"The tests leave out {dropped} of {self._count(len(self.tested))}, which not "
                f"every algorithm completed{f' ({named})' if named else ''}. "
                + self._how_to_test_more()
            )
            if not self.blocks:
                notes.append("The means are each over whatever that algorithm has.")
        if self.uneven:
            notes.append(
                f"On {self._count(self.uneven)} the algorithms have unequal numbers of passes, "
                "and each mean is over its own. `metakb benchmark` adds those that are missing."
            )
        if self.dataset is None:
            notes.append("Where an algorithm failed on a dataset, it ranks last there.")
        return " ".join(notes) or "No gaps: every algorithm completed every pass."

    def _how_to_test_more(self) -> str:
        """Name the field that the least measured algorithm met in all its blocks."""
        present = ~np.isnan(self.values) & [not standing.failed for standing in self.standings]
        counts = present.sum(axis=0)
        shared = present[present[:, np.where(counts > 0, counts, np.inf).argmin()]]
        met = np.asarray(shared.all(axis=0))
        names = [s.algorithm for s, is_met in zip(self.standings, met, strict=True) if is_met]
        if len(names) < 2 or len(shared) <= max(self.blocks, 1):
            return "Fewer --algorithms may bring them back."
        return (
            f"--algorithms {shlex.quote(','.join(sorted(names)))} tests those on the "
            f"{self._count(len(shared))} that they share."
        )

    def view(self) -> View:
        return View(self.verdict, self.to_frame(), [self.gaps])

    def _count(self, blocks: int) -> str:
        one, many = ("dataset", "datasets") if self.dataset is None else ("pass", "passes")
        return f"{blocks} {one if blocks == 1 else many}"


def _few(items: Iterable[str]) -> str:
    listed = list(items)
    rest = len(listed) - _MOST_NAMED
    return ", ".join(listed[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")
