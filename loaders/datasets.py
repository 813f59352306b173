"""A table as a dataset: continuous and nominal inputs, and a target."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .dates import dates_from_labels, days
from .errors import UserError
from .formats import Source, read_table
from .identifiers import why_set_aside
from .labels import lookalikes, read_labels
from .numbers import Numbers, may_be_numbers, read_numbers
from .options import DEFAULT_READING, ReadOptions
from .table import Table, counted, listing
from .targets import checked_classes, choose_target

_TOTAL = re.compile(r"(?i)\s*((grand )?totals?|sum):?\s*")
_MOST_STRAY_SPELLINGS = 5
_MOST_NUMERIC_CODES = 100


@dataclass(frozen=True)
class LoadedDataset:
    name: str
    frame: pd.DataFrame
    """Each column is float64, or categorical with sorted categories that all occur."""
    target: str
    declared_classes: int | None
    """How many classes the file declares, whether or not they occur."""
    notes: list[str]
    """What was decided on the user's behalf."""


def read_dataset(
    source: Source,
    *,
    target: str | None = None,
    nominal: Iterable[str] = (),
    ignore: Iterable[str] = (),
    options: ReadOptions = DEFAULT_READING,
) -> LoadedDataset:
    """Read a dataset. Float columns of a DataFrame are shared with it, not copied."""
    table = read_table(source, options)
    target = choose_target(table, target)
    declared, ignored, kept = (
        set(table.find_columns(names)) for names in (nominal, ignore, options.keep)
    )
    if target in ignored:
        raise UserError(f"{target!r} is the target, so it cannot be ignored.")
    rows = len(table.frame)
    _drop_totals(table)
    classes = _drop_unlabelled(table, target)
    if target not in declared:
        classes = checked_classes(table, target, classes)
    _note_lookalikes(table, target, classes)

    frame = table.frame.reset_index(drop=True)
    columns: dict[str, pd.Series | pd.Categorical | NDArray[np.float64]] = {}
    set_aside = []
    for name, column in zip(table.columns, (column for _, column in frame.items()), strict=True):
        if name == target:
            columns[name] = classes
        elif name in ignored:
            continue
        elif name in table.index_columns and name not in kept | declared:
            set_aside.append(f"{name!r} (the index)")
        elif name in declared or isinstance(column.dtype, pd.CategoricalDtype):
            columns[name] = read_labels(table, name)
        else:
            values = _input(table, name, column)
            if name not in kept and (reason := why_set_aside(name, values, rows)):
                set_aside.append(f"{name!r} ({reason})")
            elif column.dtype == np.float64 and np.may_share_memory(values, column.to_numpy()):
                columns[name] = column  # as a Series, so that pandas copies it on a write
            else:
                columns[name] = values
    if set_aside:
        table.notes.append(f"Set aside {', '.join(set_aside)}. --keep uses such a column anyway.")
    dtype = frame[target].dtype
    return LoadedDataset(
        table.name,
        pd.DataFrame(columns, copy=False),
        target,
        len(dtype.categories) if table.declared_target and hasattr(dtype, "categories") else None,
        table.notes,
    )


def _drop_totals(table: Table) -> None:
    if table.record == "row" and not table.untyped:
        return
    for name in table.columns[:3]:
        column = table.frame[name]
        last = column.iloc[-1]
        if name in table.untyped and isinstance(last, str) and _TOTAL.fullmatch(last):
            if len(column) > 1 and (column == last).sum() == 1:
                table.notes.append(f"Left out {table.record} {column.index[-1]}, a row of totals.")
                table.frame = table.frame.iloc[:-1]
            return


def _drop_unlabelled(table: Table, target: str) -> pd.Categorical:
    classes = read_labels(table, target)
    labelled = classes.codes >= 0
    if labelled.all():
        return classes
    if not labelled.any():
        raise UserError(
            f"The target {target!r} of {table.source} is empty. Choose another --target."
        )
    lines = table.frame.index[~labelled].tolist()
    table.notes.append(
        f"Left out {counted(len(lines), 'row')} with no target ({table.record} {listing(lines)})."
    )
    table.frame = table.frame[labelled]
    return classes[labelled]


def _input(table: Table, name: str, column: pd.Series) -> NDArray[np.float64] | pd.Categorical:
    if column.dtype.kind in "iuf":
        return read_numbers(table, name).values
    if column.dtype.kind in "Mm":
        return days(column)
    numbers = None
    if name in table.untyped and may_be_numbers(table, name):
        numbers = read_numbers(table, name)
        if not len(numbers.strays):
            return numbers.values
    labels = read_labels(table, name)
    if (dates := dates_from_labels(table, name, labels)) is not None:
        return dates
    if numbers is not None:
        _explain_strays(table, name, numbers)
    _note_lookalikes(table, name, labels)
    return labels


def _explain_strays(table: Table, name: str, numbers: Numbers) -> None:
    """A few words among numbers make a column nominal, which is wrong for measurements."""
    present = numbers.values[~np.isnan(numbers.values)]
    strays = table.frame[name].iloc[numbers.strays]
    if len(present) <= len(strays):
        return
    stray = strays.iloc[0].strip()
    cause = f"{stray!r} in column {name!r} is not a number like most of the others"
    measured = (present % 1).any() or len(np.unique(present)) > _MOST_NUMERIC_CODES
    if measured and (strays.nunique() <= _MOST_STRAY_SPELLINGS or len(present) > 50 * len(strays)):
        raise UserError(
            f"{table.at(numbers.strays[0])}: {cause}. Correct it, or pass --missing {stray!r} if "
            f"it marks a gap, or --nominal {name!r} if the column holds categories."
        )
    table.notes.append(
        f"On {table.record} {strays.index[0]}, {cause}, so the column is nominal. "
        f"If it marks a gap, pass --missing {stray!r}."
    )


def _note_lookalikes(table: Table, name: str, labels: pd.Categorical) -> None:
    if name in table.untyped and (groups := lookalikes(labels.categories.tolist())):
        table.notes.append(
            f"Column {name!r} has the labels {listing(groups[0])}, which count as different. "
            "If they mean the same, spell them alike."
        )
