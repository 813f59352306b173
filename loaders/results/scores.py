"""A column of scores or times, in the units that the store keeps."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..errors import UserError
from ..numbers import Numbers, read_numbers
from ..table import Table, as_text
from .metrics import PERCENT, SECONDS_IN, Metric, split_time_unit
from .problems import CELL, Problems
from .runs import NOT_RUN, OK, UNKNOWN, per_label, read_names, status_code

# Papers print a spread, a rank or a mark of significance beside a score.
_ANNOTATION = r"(\d ?%?)\s*((±|\+/?-)\s*[\d.,]+ ?%?|\([\d.,]+\)|[*•◦†]+)\s*$"
_ROUNDING = 1e-9


def read_scores(
    table: Table, column: str, status: NDArray[np.integer], problems: Problems
) -> Numbers:
    """The numbers of a column. A word such as `timeout` in place of one goes into `status`."""
    numbers = read_numbers(table, column)
    if not len(numbers.strays):
        return numbers
    bare = pc.replace_substring_regex(as_text(table.frame[column]), _ANNOTATION, r"\1")
    frame = table.frame.assign(**{column: pd.arrays.ArrowExtensionArray(bare)})
    numbers = read_numbers(replace(table, frame=frame), column)
    strays = numbers.strays
    words = read_names(replace(table, frame=frame.iloc[strays]), column)
    said = per_label(
        words, lambda word: NOT_RUN if word == "None" else status_code(word), OK, np.int8
    )
    status[strays[said > OK]] = said[said > OK]
    is_invalid = np.isin(said, (OK, UNKNOWN)) & (status[strays] == OK)
    problems.add_cells(strays[is_invalid], column, "is not a number (if it is a gap: --missing)")
    return numbers


def in_stored_units(
    table: Table, column: str, numbers: Numbers, metric: Metric, *, percent: bool = False
) -> NDArray[np.float64]:
    """Fractions and seconds. With `percent`, the user has said that these are percentages."""
    values, factor = numbers.values, metric.factor
    if numbers.unit == "%":
        return values
    if metric.kind == "time" and numbers.unit:
        if numbers.unit not in SECONDS_IN:
            raise UserError(f"{table.source}: {numbers.unit!r} in {column!r} is no unit of time.")
        factor = SECONDS_IN[numbers.unit]
    elif factor == PERCENT and not percent and not (values > 1).any() and (values > 0).any():
        # A spreadsheet shows 0.85 as 85%, so a heading may say percent above fractions.
        if metric.lower_is_better:
            raise UserError(
                f"{table.source}: the {metric.name} is headed as a percentage, but no value is "
                "above 1. Pass --percent if that is right, else correct the heading."
            )
        table.notes.append(f"Read {metric.name} as fractions, since no value is above 1.")
        factor = 1
    elif metric.kind == "rate" and factor == 1 and not metric.lower_is_better:
        # An `error` above 1 may be a count or a distance, but an accuracy can only be in percent.
        above = np.count_nonzero(values > 1 + _ROUNDING)
        if above and above == np.count_nonzero(values > 0) and np.nanmedian(values) > 2:
            table.notes.append(f"Read {metric.name} as percentages, since every value is above 1.")
            factor = PERCENT
    if factor == 1:
        return values
    # Rounding makes 85.3 percent the very number that 0.853 is.
    return np.round(values * factor, 15) if abs(factor) < 1 else values * factor


def within_range(
    values: NDArray[np.float64],
    positions: NDArray[np.intp] | None,
    column: str,
    metric: Metric,
    problems: Problems,
) -> NDArray[np.float64]:
    """The values, reporting those that the metric cannot take. `positions` are their rows."""
    if metric.kind == "other" and metric.name != "log_loss":
        return values
    highest = 1 if metric.kind == "rate" else np.inf
    outside = np.flatnonzero((values < 0) | (values > highest))
    if not len(outside):
        return values
    outside = outside[(values[outside] < -_ROUNDING) | (values[outside] > highest + _ROUNDING)]
    if metric.kind != "rate":
        fault = "is negative"
    elif metric.factor == 1:
        fault = f"is not between 0 and 1, as {metric.name} must be (for percentages: --percent)"
    else:
        fault = "is not between 0 and 100 percent"
    problems.add_cells(outside if positions is None else positions[outside], column, fault)
    return values.clip(0, highest)


def read_seconds(table: Table, column: str, problems: Problems) -> NDArray[np.float64]:
    cells = table.frame[column]
    if cells.dtype.kind == "m":
        return np.asarray(cells.dt.total_seconds(), np.float64)
    if (factor := 1.0 if column == CELL else split_time_unit(column)[1]) is None:
        raise UserError(f"{table.source}: the unit of {column!r} is none of ms, s, min and h.")
    metric = Metric("runtime", True, "time", factor)
    numbers = read_numbers(table, column)
    if len(strays := numbers.strays):
        text = cells.iloc[strays].astype("str").str.strip()
        clock = text.where(text.str.fullmatch(r"(\d+ days?,? )?\d+:\d\d:\d\d(\.\d+)?"))
        seconds = pd.to_timedelta(clock).dt.total_seconds().to_numpy()
        numbers.values[strays] = seconds / factor
        unread = np.isnan(seconds) & (text.map(status_code) == UNKNOWN).to_numpy()
        problems.add_cells(strays[unread], column, "is not a duration (see --missing, --ignore)")
    values = in_stored_units(table, column, numbers, metric)
    return within_range(values, None, column, metric, problems)
