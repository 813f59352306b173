"""Choose a dataset's target, and refuse one that does not hold classes."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from .errors import UserError
from .labels import recode
from .numbers import may_be_numbers, read_numbers
from .table import Table, fold, listing

_CLASS_NAMES = ("class", "label", "class_label")
TARGET_NAMES = (*_CLASS_NAMES, "target", "y", "outcome")
_MOST_NUMBERED_CLASSES = 20
_MOST_FRACTIONAL_CLASSES = 5


def choose_target(table: Table, target: str | None) -> str:
    if target is not None:
        return table.column(str(target))
    columns = table.columns
    named = [name for name in columns if fold(name) in TARGET_NAMES]
    if "x" in map(fold, columns):
        named = [name for name in named if fold(name) != "y"]  # a coordinate
    if table.declared_target and [fold(name) for name in named] != ["class"]:
        target, reason = table.declared_target, "it is the last attribute"
    elif len(named) == 1:
        target, reason = named[0], "of its name"
    else:
        raise UserError(
            f"Say which column of {table.source} holds the classes, with --target. "
            f"{'It could be' if named else 'The columns are'} {listing(named or columns, 30)}."
        )
    table.notes.append(f"Took {target!r} as the target, because {reason}. --target changes that.")
    return target


def checked_classes(table: Table, name: str, labels: pd.Categorical) -> pd.Categorical:
    """The labels of a target that nobody declared nominal."""
    column = table.frame[name]
    if isinstance(column.dtype, pd.CategoricalDtype):
        return labels
    if name in table.untyped:
        labels = _one_spelling_per_number(labels)
    classes, rows = len(labels.categories), len(labels)
    mostly_distinct = classes > _MOST_FRACTIONAL_CLASSES and 2 * classes > rows
    if column.dtype.kind in "iuf" or (name in table.untyped and may_be_numbers(table, name)):
        # Only the count and the wholeness matter here, so an open decimal mark is no obstacle.
        decimal = table.options.decimal or ("," if table.separator == ";" else ".")
        numbers = read_numbers(
            replace(table, options=replace(table.options, decimal=decimal)), name
        )
        fractional = bool((np.nan_to_num(numbers.values) % 1).any()) or any(
            re.fullmatch(r"-?\d+[.,]\d+", text) and not re.search(r"[.,]0+$", text)
            for text in labels.categories[:100]
        )
        numeric = 2 * len(numbers.strays) < rows or fractional
        many = classes > _MOST_NUMBERED_CLASSES and fold(name) not in _CLASS_NAMES
        too_fine = fractional and (classes > _MOST_FRACTIONAL_CLASSES or classes == rows)
        if numeric and (many or too_fine or mostly_distinct):
            raise UserError(
                f"The target {name!r} of {table.source} looks like a regression target: it has "
                f"{classes:,} different {'fractional ' if fractional else ''}numbers in {rows:,} "
                f"rows, and metakb ranks classifiers. If they are classes, pass --nominal {name!r}."
            )
    if classes > _MOST_NUMBERED_CLASSES and mostly_distinct:
        raise UserError(
            f"The target {name!r} of {table.source} has {classes:,} different values in {rows:,} "
            f"rows, too many for classes. Choose another --target, or pass --nominal {name!r}."
        )
    return labels


def _one_spelling_per_number(labels: pd.Categorical) -> pd.Categorical:
    """`1.0` as `1`, where both occur."""
    spellings = labels.categories.tolist()
    known = set(spellings)
    whole = [re.sub(r"^(-?\d+)\.0+$", r"\1", text) for text in spellings]
    return recode(
        labels.codes, [w if w in known else s for w, s in zip(whole, spellings, strict=True)]
    )
