"""Invalid rows, gathered so that one message names them all."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..table import Table, counted

_MOST_LISTED = 20


class Problems:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._listed: list[tuple[int, str]] = []
        self._count = 0

    def add(self, positions: NDArray[np.intp], describe: Callable[[int], str]) -> None:
        self._count += len(positions)
        self._listed += [(row, describe(row)) for row in positions[:_MOST_LISTED].tolist()]

    def add_cells(self, positions: NDArray[np.intp], column: str, fault: str) -> None:
        cells = self._table.frame[column]
        self.add(positions, lambda row: f"{str(cells.iloc[row])[:80]!r} in {column!r} {fault}")

    def raise_any(self) -> None:
        if not self._count:
            return
        table = self._table
        listed = sorted((table.frame.index[row], text) for row, text in self._listed)
        lines = [f"{table.record} {line}: {text}" for line, text in listed[:_MOST_LISTED]]
        if self._count > len(lines):
            lines.append(f"and {self._count - len(lines):,} more")
        heading = f"Nothing was loaded. {table.source} has {counted(self._count, 'problem')}:"
        raise UserError("\n  ".join([heading, *lines]))
