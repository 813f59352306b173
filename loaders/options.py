"""What a user can say about a file to settle how it is read."""

from dataclasses import dataclass, fields
from typing import Any

Settled = dict[str, dict[str, Any]]
"""By column, the `ReadOptions` that its own cells have settled, such as the decimal mark."""


@dataclass(frozen=True)
class _Options:
    def __post_init__(self) -> None:
        """Take one name, or a list, where a tuple of names is meant."""
        for name in (field.name for field in fields(self) if field.default == ()):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))


@dataclass(frozen=True, kw_only=True)
class ReadOptions(_Options):
    """How to read a table. Whatever is left unset is worked out from the file, or asked for."""

    sheet: str | None = None
    """The sheet of a workbook, by name."""
    table: str | None = None
    """The table or view behind a database URL."""
    query: str | None = None
    """A query to run behind a database URL."""
    separator: str | None = None
    """One character, or `tab`, or `space` for aligned columns."""
    encoding: str | None = None
    """Needed only for text that is not UTF-8, UTF-16 or cp1252."""
    decimal: str | None = None
    """`.` or `,`."""
    day_first: bool | None = None
    """Whether 01/02/2024 is in February."""
    header_row: int | None = None
    """The line that holds the column names, counted from 1; 0 if there is none."""
    missing: tuple[str, ...] = ()
    """Further spellings of a missing value."""
    keep: tuple[str, ...] = ()
    """Names to use although they look like an identifier or a summary."""
    skip_ragged: bool = False
    """Leave out rows with more or fewer fields than the header."""


@dataclass(frozen=True, kw_only=True)
class ResultOptions(_Options):
    """What the columns of a table of results mean, where their names do not say."""

    dataset_column: str | None = None
    algorithm_column: tuple[str, ...] = ()
    """Several columns are joined into one name."""
    pass_column: tuple[str, ...] = ()
    """Several columns, such as repetition and fold, together identify a pass."""
    score_column: str | None = None
    seconds_column: str | None = None
    status_column: str | None = None
    dataset: str | None = None
    """The dataset of every row, for a table that has no such column."""
    algorithm: str | None = None
    """The algorithm of every row, for a table that has no such column."""
    metric: str | None = None
    """What the scores measure."""
    higher_is_better: bool | None = None
    """The direction of a metric that is not a known one."""
    percent: bool = False
    """The scores are percentages, although they carry no sign."""
    wide: bool = False
    """Every column but the dataset's is an algorithm."""
    ignore: tuple[str, ...] = ()
    """Columns to leave out."""
    list_name: str | None = None
    """The table holds characteristics, to be stored as a list of this name."""


DEFAULT_READING = ReadOptions()
