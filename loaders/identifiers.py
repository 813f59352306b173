"""Tell the columns that only identify or annotate rows from those that describe them."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|index|idx|key|row|rownames?))$|[a-z](Id|ID)$")
# In fewer rows, any column may differ in every row by chance.
_LEAST_ROWS = 10
_LEAST_ROWS_IF_NAMED = 3
_NEARLY_ALL = 0.95
_WORDS_OF_FREE_TEXT = 5


def why_set_aside(name: str, values: NDArray[np.float64] | pd.Categorical, rows: int) -> str | None:
    """What a column is, if it is no input. `rows` counts the rows without a target too."""
    named = bool(_ID_NAME.search(name))
    if len(values) < (_LEAST_ROWS_IF_NAMED if named else _LEAST_ROWS):
        return None
    if isinstance(values, pd.Categorical):
        return _kind_of_text(values, named)
    return _kind_of_number(values, name, rows)


def _kind_of_number(values: NDArray[np.float64], name: str, rows: int) -> str | None:
    first = values[:50].tolist()
    if not all(value.is_integer() for value in first) or len(set(first)) < len(first):
        return None
    ordered = np.sort(values)
    if np.isnan(ordered[-1]) or (ordered % 1).any() or not np.diff(ordered).all():
        return None
    if ordered[-1] - ordered[0] < rows:
        return "a running number"
    # A price index or a mass index is a measurement.
    is_id = _ID_NAME.search(name) and not re.search(r"(?i).index$", name)
    return "an identifier" if is_id else None


def _kind_of_text(labels: pd.Categorical, named: bool) -> str | None:
    distinct = len(labels.categories)
    if distinct < (_LEAST_ROWS_IF_NAMED if named else _LEAST_ROWS):
        return None
    present = np.count_nonzero(labels.codes >= 0)
    if 2 * distinct <= present:
        return None
    if np.mean([len(text.split()) for text in labels.categories[:1000]]) >= _WORDS_OF_FREE_TEXT:
        return "free text"
    return "different in nearly every row" if distinct >= _NEARLY_ALL * present else None
