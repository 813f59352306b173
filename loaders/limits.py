"""The sizes past which a table is refused before it is read."""

from .errors import UserError

MOST_COLUMNS = 50_000
MOST_CELLS = 500_000_000
# For the formats that pass through a Python object for each cell.
MOST_OBJECT_CELLS = 50_000_000
LONGEST_CELL = 1_000_000
MOST_BYTES = 4 * 2**30


def check_shape(source: str, rows: int, columns: int, most_cells: int = MOST_CELLS) -> None:
    if columns > MOST_COLUMNS:
        raise UserError(
            f"{source} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Keep only the columns that you need."
        )
    if rows * columns > most_cells:
        raise UserError(
            f"{source} spans {rows:,} rows and {columns:,} columns, and the limit is "
            f"{most_cells:,} cells. Use a part of it."
        )


def check_bytes(source: str, size: int) -> None:
    if size > MOST_BYTES:
        raise UserError(
            f"{source} unpacks to more than the limit of {MOST_BYTES / 2**30:g} GiB. "
            "Split it, or use a sample of its rows."
        )


def cell_too_long(where: str) -> UserError:
    return UserError(
        f"{where}: a cell is longer than the limit of {LONGEST_CELL:,} characters. "
        "Look for a quote that is never closed, or remove the column."
    )
