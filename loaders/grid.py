"""From rows of text, as a CSV file or a sheet has them, to a table."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from . import limits
from .errors import UserError
from .header import Header, Row
from .labels import is_summary
from .options import ReadOptions
from .table import UNNAMED_INDEX, Table, check_distinct, counted, index_columns, listing

_CELLS_PER_BATCH = 500_000


def table_from_rows(
    rows: Iterable[Row], header: Header, source: str, record: str, options: ReadOptions
) -> Table:
    width = len(header.names)
    below = (row for row in rows if row.line > header.end)
    body = _even_rows(below, header, source, options)
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    lines: list[int] = []
    while batch := list(islice(body, _CELLS_PER_BATCH // width)):
        lines.extend(row.line for row in batch)
        limits.check_shape(source, len(lines), width)
        for column, cells in zip(chunks, zip(*(r.cells for r in batch), strict=True), strict=True):
            column.append(pa.array(cells, pa.string()))
    columns = [pa.chunked_array(column, pa.string()) for column in chunks]
    return table_from_columns(columns, pd.Index(lines), header, source, record, options)


def _even_rows(
    rows: Iterable[Row], header: Header, source: str, options: ReadOptions
) -> Iterator[Row]:
    """The rows, each as long as the header."""
    width = len(header.names)
    named = max(position for position, name in enumerate(header.names) if name) + 1
    ragged: list[tuple[int, int]] = []
    after_gap = False
    for row in rows:
        size = len(row.cells)
        after_gap = size == 0 or (after_gap and size == 1)
        if size == width:
            yield row
        elif row.is_decoration or row.cells[0].startswith("#"):
            continue
        elif after_gap:
            header.notes.append(f"Took line {row.line} as a remark.")
        elif size > width and not "".join(row.cells[width:]).strip():
            yield Row(row.line, row.cells[:width])
        elif size < width and (size >= named or is_summary(row.cells[0])):
            yield Row(row.line, [*row.cells, *[""] * (width - size)])
        else:
            ragged.append((row.line, size))
    if not ragged:
        return
    lines = listing(line for line, _ in ragged)
    if options.skip_ragged:
        header.notes.append(f"Left out {counted(len(ragged), 'ragged line')}: {lines}.")
        return
    line, size = ragged[0]
    raise UserError(
        f"{source}, line {line} has {counted(size, 'field')}, but the header has {width}"
        f"{f' (ragged lines: {lines})' if len(ragged) > 1 else ''}. Look for a separator in an "
        "unquoted value or a line that was cut off; or pass --separator, --header-row, or "
        "--skip-ragged to leave such lines out."
    )


def table_from_columns(
    columns: Sequence[pa.ChunkedArray],
    lines: pd.Index,
    header: Header,
    source: str,
    record: str,
    options: ReadOptions,
) -> Table:
    """A table without blank rows, repeated headers and unnamed empty columns."""
    used = [
        (position, name, cells)
        for position, (name, cells) in enumerate(zip(header.names, columns, strict=True))
        if name or pc.any(pc.not_equal(pc.utf8_trim_whitespace(cells), "")).as_py()
    ]
    names = [name or f"column{position + 1}" for position, name, _ in used]
    if not used[0][1]:
        names[0] = UNNAMED_INDEX
    check_distinct(
        names,
        f"{source}, {record} {header.line}",
        "Rename one of them, or pass --header-row if the names are further down.",
    )
    body = pa.table([cells for _, _, cells in used], names=names)
    text = [name for name in names if body[name].type == pa.string()]
    for cells in body.select(text).columns:
        if cells.nbytes > limits.LONGEST_CELL and (row := _overlong(cells)) >= 0:
            raise limits.cell_too_long(f"{source}, {record} {lines[row]}")
    frame = body.to_pandas(types_mapper=pd.ArrowDtype).set_axis(lines)
    if len(filler := _filler_rows(body, [name for _, name, _ in used])):
        frame = frame.drop(index=lines[filler])
    return Table(
        frame,
        source,
        options,
        record=record,
        untyped=frozenset(text),
        index_columns=index_columns(names),
        notes=header.notes,
        units=header.units,
    )


def _overlong(cells: pa.ChunkedArray) -> int:
    if (pc.max(pc.binary_length(cells)).as_py() or 0) <= limits.LONGEST_CELL:
        return -1
    return int(pc.index(pc.greater(pc.utf8_length(cells), limits.LONGEST_CELL), True).as_py())


def _filler_rows(body: pa.Table, names: Sequence[str]) -> np.ndarray:
    """Positions of blank rows, and of the header again where files were joined."""
    suspects = None
    for name, cells in zip(names, body.columns, strict=True):
        rest = cells if suspects is None else cells.take(suspects)
        if rest.type == pa.string():
            is_filler = pc.is_in(pc.utf8_trim_whitespace(rest), pa.array(["", name, "---"]))
        else:
            is_filler = rest.is_null()
        found = np.flatnonzero(is_filler.to_numpy())
        suspects = found if suspects is None else suspects[found]
        if not len(suspects):
            break
    assert suspects is not None
    return suspects
