"""New rows, read the way that the inputs of a dataset were."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .dates import dates_from_labels, days
from .errors import UserError
from .formats import Source, read_table
from .labels import gap_cure, read_labels
from .numbers import read_numbers
from .options import DEFAULT_READING, ReadOptions
from .table import Table


def read_inputs(
    source: Source, kinds: Mapping[str, bool], options: ReadOptions = DEFAULT_READING
) -> pd.DataFrame:
    """The columns named by `kinds`, which says of each whether it is nominal.

    Every row is kept, and a DataFrame keeps its index.
    """
    table = read_table(source, options)
    columns = {
        name: (read_labels if is_nominal else _continuous)(table, table.column(name))
        for name, is_nominal in kinds.items()
    }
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
