"""Tables that come with types: DataFrames, Parquet and JSON."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from . import limits
from .errors import UserError
from .files import Bytes
from .labels import spell
from .numbers import may_be_numbers, plain_numbers
from .options import ReadOptions
from .table import UNNAMED_INDEX, Table, as_text, check_distinct, index_columns

_NUMERIC_OBJECTS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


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
    untyped = set()
    for name, dtype in zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True):
        if dtype.kind in "OSVc" and not isinstance(dtype, pd.StringDtype | pd.CategoricalDtype):
            frame[name], is_mixed = _from_objects(frame[name].astype(object))
            if is_mixed:
                untyped.add(name)
    return Table(frame, source, options, untyped=frozenset(untyped), index_columns=labels)


def _column_name(label: object) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return " ".join(str(part) for part in parts).strip()


def _from_objects(column: pd.Series) -> tuple[pd.Series, bool]:
    """A column of Python objects in one type, and whether that is text made from several."""
    kind = pd.api.types.infer_dtype(column.dropna())
    if kind == "string":
        return column.astype("str"), False
    if kind in ("date", "datetime"):
        return pd.to_datetime(column, utc=True), False
    if kind in _NUMERIC_OBJECTS and kind != "integer":
        return column.where(column.notna(), np.nan).astype(np.float64), False
    # Whole numbers go through text, so that long identifiers keep every digit.
    text = [None if gap else spell(v) for v, gap in zip(column, column.isna(), strict=True)]
    return pd.Series(text, column.index, dtype="str"), True


def read_parquet(data: Bytes, source: str, options: ReadOptions) -> Table:
    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        about = file.metadata
        limits.check_shape(source, about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.check_bytes(source, sum(group.total_byte_size for group in groups))
        frame = file.read().to_pandas(split_blocks=True)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{source} is a damaged Parquet file ({error}). Write it again.") from None
    return read_frame(frame, source, options)


def read_json(text: bytes, source: str, options: ReadOptions) -> Table:
    """JSON Lines, a list of records, or an object of columns or rows as pandas writes them."""
    content, decoder, documents = text.decode(), json.JSONDecoder(), []
    position = 0
    try:
        while (position := _skip_space(content, position)) < len(content):
            document, position = decoder.raw_decode(content, position)
            documents.append(document)
    except json.JSONDecodeError as error:
        raise UserError(
            f"{source}, line {error.lineno} is not valid JSON ({error.msg}). Correct the line."
        ) from None
    except (RecursionError, ValueError):
        raise UserError(f"{source} is nested too deeply, or has too long a number.") from None
    frame = frame_from_document(documents[0] if len(documents) == 1 else documents, source)
    return with_open_types(read_frame(frame, source, options))


def with_open_words(table: Table) -> Table:
    """Read text as a file's, since `pandas.read_csv` leaves `?` and `$12` as it found them.

    A column of nothing but plain numbers is text because someone made it so, and stays nominal.
    """
    table.untyped |= {
        name
        for name in _text_columns(table)
        if not may_be_numbers(table, name) or plain_numbers(as_text(table.frame[name])) is None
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
        for row in np.flatnonzero(table.frame[name].str.len() > limits.LONGEST_CELL).tolist():
            raise limits.cell_too_long(table.at(row))
    return table


def _skip_space(content: str, position: int) -> int:
    while position < len(content) and content[position].isspace():
        position += 1
    return position


def frame_from_document(document: Any, source: str) -> pd.DataFrame:
    """The table in a list of records, or in a mapping of columns such as `cv_results_`."""
    try:
        if isinstance(document, list) and all(isinstance(row, Mapping) for row in document):
            records = [_flat(row) for row in document]
            limits.check_shape(
                source, len(records), len(set().union(*records)), limits.MOST_OBJECT_CELLS
            )
            return pd.DataFrame(records, dtype=object)
        if isinstance(document, Mapping):
            if {"columns", "data"} <= document.keys():
                return pd.DataFrame(document["data"], document.get("index"), document["columns"])
            wrapped = [v for v in document.values() if isinstance(v, list | np.ndarray)]
            if len(wrapped) == 1 and len(wrapped[0]) and isinstance(wrapped[0][0], Mapping):
                return frame_from_document(wrapped[0], source)
            if wrapped:
                # `cross_validate` keeps its splits in a mapping beside the columns.
                return pd.DataFrame({k: v for k, v in document.items() if not isinstance(v, dict)})
            if all(isinstance(value, Mapping | pd.Series | tuple) for value in document.values()):
                return pd.DataFrame(dict(document))
            return frame_from_document([document], source)
    except UserError:
        raise
    except (ValueError, TypeError) as error:
        raise UserError(f"{source} does not hold a table: {error}.") from None
    raise UserError(f"{source} does not hold a table. Give a list of objects, one for each row.")


def _flat(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for key, value in record.items():
        if isinstance(value, Mapping):
            flat.update(_flat(value, f"{prefix}{key}."))
        else:
            flat[f"{prefix}{key}"] = value
    return flat
