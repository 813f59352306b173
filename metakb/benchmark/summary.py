"""What a benchmark found, in a row per dataset and algorithm."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from metakb.benchmark.tasks import Failure, Measurement


def summarise(results: Mapping[tuple[str, str], Iterable[Measurement | Failure]]) -> pd.DataFrame:
    """Means over the passes that succeeded, best first; a failure never counts as an error rate.

    `results` has the keys (dataset, algorithm).
    """
    rows = [
        {"dataset": dataset, "algorithm": algorithm, **_describe(list(passes))}
        for (dataset, algorithm), passes in results.items()
    ]
    table = pd.DataFrame(rows)
    # Like the rankings, put an algorithm that failed most passes last.
    table["mostly_failed"] = table["failed"] > table["passes"]
    table = table.sort_values(["dataset", "mostly_failed", "error", "algorithm"], ignore_index=True)
    return table.drop(columns="mostly_failed")


def _describe(passes: list[Measurement | Failure]) -> dict[str, Any]:
    measured = [result for result in passes if isinstance(result, Measurement)]
    failures = Counter(f"{r.status}: {r.reason}" for r in passes if isinstance(r, Failure))
    errors, balanced, seconds = (
        pd.Series([getattr(result, measure) for result in measured], dtype=float)
        for measure in ("error", "balanced_error", "seconds")
    )
    return {
        "error": errors.mean(),
        "spread": errors.std(),
        "balanced_error": balanced.mean(),
        "seconds": seconds.mean(),
        "passes": len(measured),
        "failed": failures.total(),
        "reason": failures.most_common(1)[0][0] if failures else None,
    }
