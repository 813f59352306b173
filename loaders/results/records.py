"""What a source of results was found to hold."""

from dataclasses import dataclass, field

import pyarrow as pa

from .metrics import Metric


@dataclass
class Characteristics:
    list_name: str
    values: pa.Table
    """Columns dataset, name and value."""


@dataclass
class Results:
    source: str
    form: str
    """Which kind of file this is, in words."""
    understood: dict[str, str] = field(default_factory=dict)
    """For each role, the columns that fill it."""
    notes: list[str] = field(default_factory=list)
    metrics: list[Metric] = field(default_factory=list)
    """The one to judge by comes first."""
    rows: pa.Table | None = None
    """Metric, dataset, algorithm, pass and value; seed, status, reason and times where known."""
    time_limit: float | None = None
    folds: pa.Table | None = None
    """Columns dataset and fold."""
    characteristics: Characteristics | None = None
