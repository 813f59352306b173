"""DataFrames, as users pass them and as Parquet, JSON and databases yield them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from . import limits
from .labels import spell
from .numbers import plain_numbers
from .options import ReadOptions
from .table import UNNAMED_INDEX, Table, as_text, check_distinct, index_columns

_FRACTIONAL_OBJECTS = ("floating", "mixed-integer-float", "decimal", "empty")


def read_frame(frame: pd.DataFrame, source: str, options: ReadOptions) -> Table:
    """A table that shares the frame's data. An index that says something becomes a column."""
    limits.check_shape(source, *frame.shape)
    names = [_column_name(label) for label in frame.columns.tolist()]
    check_distinct(names, source)
    index = frame.index
    frame = frame.set_axis(names, axis="columns").set_axis(pd.RangeIndex(1, len(frame) + 1))
    labels = index_columns(names)
    if index.name is not None or not index.equals(pd.RangeIndex(len(index))):
        for level in reversed(range(index.nlevels)):
            name = _column_name(index.names[level] or UNNAMED_INDEX)
            if name not in frame.columns:
                frame.insert(0, name, index.get_level_values(level))
                labels = (name, *labels)
    objects = [
        name
        for name, dtype in zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True)
        if dtype.kind in "OSVc" and not isinstance(dtype, pd.StringDtype | pd.CategoricalDtype)
    ]
    typed = {name: _from_objects(frame[name].to_numpy(object)) for name in objects}
    if typed:
        # In one step, since each assignment takes time in proportion to the number of columns.
        columns = pd.DataFrame({name: cells for name, (cells, _) in typed.items()}, frame.index)
        frame = pd.concat([frame.drop(columns=objects), columns], axis="columns")[frame.columns]
    untyped = frozenset(name for name, (_, is_mixed) in typed.items() if is_mixed)
    return Table(frame, source, options, untyped=untyped, index_columns=labels)


def _column_name(label: object) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return " ".join(str(part) for part in parts).strip()


def _from_objects(cells: NDArray[np.object_]) -> tuple[NDArray[np.float64] | ExtensionArray, bool]:
    """A column of Python objects in one type, and whether that is text made from several."""
    is_gap = pd.isna(cells)
    kind = pd.api.types.infer_dtype(cells[~is_gap])
    if kind == "string":
        return pd.array(cells, dtype="str"), False
    if kind in ("date", "datetime"):
        return pd.to_datetime(pd.Index(cells), utc=True).array, False
    if kind in _FRACTIONAL_OBJECTS:
        return np.where(is_gap, np.nan, cells).astype(np.float64), False
    # Whole numbers go through text, so that long identifiers keep every digit.
    text = [None if gap else spell(v) for v, gap in zip(cells, is_gap, strict=True)]
    return pd.array(text, dtype="str"), True


def with_open_words(table: Table) -> Table:
    """Read text as a file's, since `pandas.read_csv` leaves `?` and `$12` as it found them.

    A column of nothing but plain numbers is text because someone made it so, and stays nominal.
    """
    # Only a column of mixed objects holds floats that were spelled out here.
    table.points_are_decimal = bool(table.untyped)
    table.untyped |= {
        name for name in _text_columns(table) if plain_numbers(as_text(table.frame[name])) is None
    }
    return table


def _text_columns(table: Table) -> list[str]:
    dtypes = zip(table.columns, table.frame.dtypes.tolist(), strict=True)
    return [
        name for name, dtype in dtypes if dtype.kind == "U" or isinstance(dtype, pd.StringDtype)
    ]


def with_open_types(table: Table) -> Table:
    """Let text turn out to be numbers: JSON exports and SQL imports often hold them so."""
    table.untyped = frozenset(_text_columns(table))
    for name in table.untyped:
        if (row := limits.first_overlong(as_text(table.frame[name]))) is not None:
            raise limits.cell_too_long(table.at(row))
    return table
