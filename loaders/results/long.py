"""A table with one run in each row, as rows for the store. Every other form becomes one first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ..errors import UserError, unknown_name
from ..labels import is_summary, read_labels
from ..numbers import read_numbers
from ..options import ResultOptions
from ..table import Table, counted, listing
from . import runs
from .layout import Layout, same_metric
from .metrics import Metric, preference, resolve_metric
from .problems import Problems
from .records import Results
from .runs import FAILED, NOT_RUN, OK, STATUSES, UNKNOWN
from .scores import in_stored_units, read_scores, read_seconds, within_range


@dataclass
class _Score:
    metric: Metric
    column: str
    values: NDArray[np.float64]
    applies: NDArray[np.bool_] | bool
    """The rows that are about this metric."""


def read_long(table: Table, layout: Layout, options: ResultOptions) -> Results:
    names = _read_names(table, layout, options)
    problems = Problems(table)
    status = _read_status(table, layout, problems)
    scores = list(_read_scores(table, layout, options, status, problems))
    scores.sort(key=lambda score: preference(score.metric))
    scored = np.logical_or.reduce([~np.isnan(score.values) for score in scores])
    details = {part: read_seconds(table, name, problems) for part, name in layout.times.items()}

    reasons = read_labels(table, layout.reason) if layout.reason else None
    if layout.gaps_are_failures or reasons is not None:
        tried = True if layout.gaps_are_failures or reasons is None else reasons.codes >= 0
        status[~scored & (status == OK) & tried] = FAILED
    wanted = scored & (status == OK) | (status > OK)
    if not layout.metric and layout.form != "wide table" and not wanted.all():
        lines = table.frame.index[~wanted].unique()
        table.notes.append(
            f"Left out {counted(int((~wanted).sum()), 'row')} with no score, as never tried "
            f"({table.record} {listing(lines[:7].tolist())})."
        )
    for role, labels in names.items():
        if (labels.codes < 0).any():
            missing = np.flatnonzero(wanted & (labels.codes < 0))
            problems.add(missing, lambda _, role=role: f"the {role} is missing")  # type: ignore[misc]
    runs.check_spellings(names["dataset"], names["algorithm"], "dataset", problems)
    runs.check_spellings(names["algorithm"], names["dataset"], "algorithm", problems)

    key = {"dataset": names["dataset"].codes, "algorithm": names["algorithm"].codes}
    columns = {role: _encoded(names[role].codes, names[role].categories.tolist()) for role in key}
    if "pass" in names:
        key["pass"] = runs.per_label(names["pass"], runs.pass_number, 0, np.int32)
        columns["pass"] = pa.array(key["pass"])
    if layout.seed:
        seeds = read_numbers(table, layout.seed)
        problems.add_cells(seeds.strays, layout.seed, "is not a number")
        key["seed"] = np.nan_to_num(seeds.values, nan=-1).clip(-(2**62), 2**62).astype(np.int64)
        columns["seed"] = pa.array(key["seed"], mask=np.isnan(seeds.values))
    columns |= {part: pa.array(values, from_pandas=True) for part, values in details.items()}
    if (failed := status > OK).any():
        columns["status"] = _encoded(status.clip(min=OK), list(STATUSES))
        if reasons is not None:
            columns["reason"] = _encoded(
                np.where(failed, reasons.codes, -1), list(reasons.categories)
            )

    parts, metrics = [], []
    for score in scores:
        present = ~np.isnan(score.values) & (status == OK)
        keep = present | _failures_in(score, present, failed, scored, key["dataset"])
        if not keep.any():
            continue
        rows = None if keep.all() else np.flatnonzero(keep)
        chosen = slice(None) if rows is None else rows
        # A failed run's score means nothing, but its time may be the limit that it hit.
        values = score.values
        if failed.any() and score.metric.kind != "time":
            values = np.where(failed, np.nan, values)
        values = within_range(values[chosen], rows, score.column, score.metric, problems)
        content = [values, status[chosen], *(times[chosen] for times in details.values())]
        runs.check_repeats(table, [part[chosen] for part in key.values()], content, rows, problems)
        part = pa.table(columns) if rows is None else pa.table(columns).take(rows)
        name = _encoded(np.zeros(len(part), np.int8), [score.metric.name])
        part = part.append_column("value", pa.array(values, from_pandas=True))
        parts.append(part.append_column("metric", name))
        metrics.append(score.metric)
    problems.raise_any()
    if not parts:
        raise UserError(f"{table.source} has no scores in {listing(layout.scores)}.")
    understood = {role: listing(names, 12) for role, names in layout.roles().items()}
    if unused := layout.unused(table):
        understood["not used"] = listing(unused, 12)
    return Results(
        table.source, layout.form, understood, table.notes, metrics, pa.concat_tables(parts)
    )


def _read_names(table: Table, layout: Layout, options: ResultOptions) -> dict[str, pd.Categorical]:
    """The labels that identify each run, once rows that sum up others are dropped."""
    names = {}
    for role, columns, constant in [
        ("dataset", [layout.dataset] if layout.dataset else [], options.dataset),
        ("algorithm", layout.algorithm, None if layout.names_algorithm else options.algorithm),
    ]:
        if columns and constant:
            raise UserError(
                f"{table.source} names its {role}s in the column {columns[0]!r}. Leave out "
                f"--{role}, or pass --ignore {columns[0]!r} too."
            )
        if columns:
            names[role] = runs.joined_names(table, columns)
        elif constant:
            names[role] = pd.Categorical.from_codes(np.zeros(len(table.frame), np.int8), [constant])
        else:
            raise UserError(
                f"{table.source} has no column of {role}s by a usual name. Pass --{role}-column, "
                f"or --{role} NAME if there is just one. "
                f"The columns are {listing(table.columns, 30)}."
            )
    if layout.passes:
        names["pass"] = runs.joined_names(table, layout.passes)
    summaries = [
        (labels, name)
        for labels in names.values()
        for name in labels.categories.tolist()
        if is_summary(name)
        and name not in (*table.options.keep, options.dataset, options.algorithm)
    ]
    if not summaries:
        return names
    keep = ~np.logical_or.reduce([labels == name for labels, name in summaries])
    table.notes.append(
        f"Left out the summaries {listing(dict.fromkeys(name for _, name in summaries))}. "
        "--keep NAME loads one all the same."
    )
    table.frame = table.frame[keep]
    return {role: labels[keep].remove_unused_categories() for role, labels in names.items()}


def _read_status(table: Table, layout: Layout, problems: Problems) -> NDArray[np.integer]:
    if layout.status is None:
        return np.zeros(len(table.frame), np.int8)
    status = runs.per_label(read_labels(table, layout.status), runs.status_code, OK, np.int8)
    fault = f"is none of {', '.join(STATUSES)} (--ignore leaves the column out)"
    problems.add_cells(np.flatnonzero(status == UNKNOWN), layout.status, fault)
    return np.where(status == UNKNOWN, np.int8(NOT_RUN), status)


def _read_scores(
    table: Table,
    layout: Layout,
    options: ResultOptions,
    status: NDArray[np.integer],
    problems: Problems,
) -> Iterator[_Score]:
    seen: dict[str, str] = {}
    for column, name in layout.scores.items():
        for label, applies in _metric_rows(table, layout, options, name, problems):
            metric = layout.declared.get(label) or resolve_metric(label, options, table.source)
            if (other := seen.setdefault(metric.name, label)) != label:
                raise UserError(
                    f"In {table.source}, both {other!r} and {label!r} stand for {metric.name}. "
                    "Choose one with --score-column, or spell them alike."
                )
            if applies is True:
                numbers = read_scores(table, column, status, problems)
                yield _Score(metric, column, in_stored_units(table, column, numbers, metric), True)
                continue
            # Each metric has its own units, so the cells of the others are hidden.
            own = replace(
                table, frame=table.frame.assign(**{column: table.frame[column].where(applies)})
            )
            numbers = read_scores(own, column, status, problems)
            yield _Score(metric, column, in_stored_units(own, column, numbers, metric), applies)


def _metric_rows(
    table: Table, layout: Layout, options: ResultOptions, name: str, problems: Problems
) -> list[tuple[str, NDArray[np.bool_] | bool]]:
    """The metrics in one column of scores, each with its rows."""
    if layout.metric is None:
        return [(name, True)]
    labels = runs.read_names(table, layout.metric)
    problems.add(np.flatnonzero(labels.codes < 0), lambda _: "the metric is missing")
    found = labels.categories.tolist()
    if options.metric:
        found = [label for label in found if same_metric(label, options.metric)]
        if not found:
            raise unknown_name("metric", options.metric, labels.categories, table.source)
    elif options.higher_is_better is not None and len(found) > 1:
        raise UserError(
            f"{table.source} has the metrics {listing(found)}. Say with --metric which of them "
            "has this direction, and load them one at a time."
        )
    return [(label, labels == label) for label in found]


def _failures_in(
    score: _Score,
    present: NDArray[np.bool_],
    failed: NDArray[np.bool_],
    scored: NDArray[np.bool_],
    datasets: NDArray[np.integer],
) -> NDArray[np.bool_]:
    """The failed runs, except on datasets where only other metrics were measured."""
    if not failed.any():
        return failed
    by_this = np.isin(datasets, np.unique(datasets[present]))
    by_any = np.isin(datasets, np.unique(datasets[scored & ~failed]))
    failures: NDArray[np.bool_] = failed & score.applies & (by_this | ~by_any)
    return failures


def _encoded(codes: NDArray[np.integer], labels: list[str]) -> pa.DictionaryArray:
    indices = pa.array(codes, mask=codes < 0)
    return pa.DictionaryArray.from_arrays(indices, pa.array(labels, pa.string()), safe=False)
