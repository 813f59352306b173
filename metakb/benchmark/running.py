"""Many trials through a pool, with a progress bar."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NoReturn

from tqdm import tqdm

from metakb.benchmark.pools import Pool
from metakb.benchmark.tasks import Failure, Outcome, Trial
from metakb.dataset import Dataset
from metakb.errors import UserError

_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed} spent, {remaining} left"


def check_measurable(dataset: Dataset) -> None:
    """Refuse a dataset on which every pass would fail."""
    inputs, classes = len(dataset.aspects["input"]), dataset.response.nunique()
    if inputs < 1 or classes < 2 or len(dataset) < 3:
        raise UserError(
            f"A benchmark needs at least 3 rows, 2 classes and 1 input, but {dataset.name!r} has "
            f"{len(dataset)}, {classes} and {inputs}. Check --target and --ignore."
        )


def _submit_in_turn(pool: Pool, work: Sequence[tuple[Dataset, Trial]]) -> None:
    """Submit pass by pass, large tables first.

    Then an interrupted run has something on every table, the pace so far predicts the rest, and no
    long trial is left running alone at the end.
    """
    last_pass = Counter[Dataset]()
    for dataset, trial in work:
        last_pass[dataset] = max(last_pass[dataset], trial.pass_number)

    def turn(item: tuple[Dataset, Trial]) -> tuple[float, float]:
        dataset, trial = item
        return (trial.pass_number - 1) / last_pass[dataset], -_effort(dataset)

    for dataset, trial in sorted(work, key=turn):
        pool.submit(dataset, trial)


def run_trials(pool: Pool, work: Sequence[tuple[Dataset, Trial]]) -> Iterator[Outcome]:
    """Outcomes as they finish."""
    _submit_in_turn(pool, work)
    total = sum(_effort(dataset) for dataset, _ in work)
    failures = 0
    with _progress_bar(total) as bar:
        while pool.pending:
            failed = f", {failures} failed" if failures else ""
            done = len(work) - pool.pending
            bar.set_description_str(f"{done}/{len(work)} trials{failed}", refresh=False)
            # Waking up keeps the clock moving through a long trial.
            outcome = pool.next(seconds=1)
            bar.update(0 if outcome is None else _effort(outcome.dataset))
            if outcome is not None:
                failures += isinstance(outcome.result, Failure)
                yield outcome


def _progress_bar(total: int) -> tqdm[NoReturn]:
    # A log file should not fill up with redrawn bars.
    pause = 0.2 if sys.stderr.isatty() else 5
    return tqdm(
        total=total,
        bar_format=_BAR,
        leave=False,
        mininterval=pause,
        delay=pause,
        miniters=0,
        smoothing=0,
    )


def _effort(dataset: Dataset) -> int:
    """Roughly proportional to the time that a trial takes."""
    return (len(dataset) + 500) * (len(dataset.aspects["input"]) + 20)
