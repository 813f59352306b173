"""New rows, read the way that the inputs of a dataset were."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .dates import dates_from_labels, days
from .errors import UserError
from .formats import Source, read_table
from .labels import as_known, gap_cure, read_labels, recode
from .numbers import read_numbers
from .options import DEFAULT_READING, ReadOptions, Settled
from .table import Table, plain_name


def read_inputs(
    source: Source, like: pd.DataFrame, settled: Settled, options: ReadOptions = DEFAULT_READING
) -> pd.DataFrame:
    """The columns of `like`, with its labels, and with the spellings that it `settled`.

    Every row is kept, and a DataFrame keeps its index.
    """
    labels = {
        str(name): dtype.categories.tolist()
        for name, dtype in like.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype)
    }
    spared = set(map(plain_name, [*labels, *settled]))
    table = read_table(source, options, may_convert=lambda name: plain_name(name) not in spared)
    columns: dict[str, pd.Categorical | NDArray[np.float64]] = {}
    for name in like.columns:
        table.options = replace(options, **settled.get(name, {}))
        if name in labels:
            found = read_labels(table, table.column(name))
            columns[name] = recode(found.codes, as_known(found.categories, labels[name]))
        else:
            columns[name] = _continuous(table, table.column(name))
    index = source.index if isinstance(source, pd.DataFrame) else pd.RangeIndex(len(table.frame))
    return pd.DataFrame(columns, index)


def _continuous(table: Table, name: str) -> NDArray[np.float64]:
    column = table.frame[name]
    if column.dtype.kind in "Mm":
        return days(column)
    numbers = read_numbers(table, name)
    if not len(numbers.strays):
        return numbers.values
    if (dates := dates_from_labels(table, name, read_labels(table, name))) is not None:
        return dates
    stray = str(column.iloc[numbers.strays[0]]).strip()
    raise UserError(
        f"{table.at(numbers.strays[0])}: {stray!r} in column {name!r} is not a number or a date, "
        f"as that column's values were in the dataset. Correct it, or {gap_cure(table, stray)}."
    )
