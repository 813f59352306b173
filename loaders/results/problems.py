"""Invalid rows, gathered so that one message names them all."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..table import Table, counted

# A wide table is read one cell to a row, with these two columns beside its keys.
COLUMN, CELL = "(column)", "(cell)"
_MOST_LISTED = 20


class Problems:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._listed: list[tuple[int, str]] = []
        self._count = 0

    def add(self, positions: NDArray[np.intp], fault: str | Callable[[int], str]) -> None:
        """Report rows. A function of the row's position gives each its own words."""
        if isinstance(fault, str):
            # The cells of a wide table share a line, and one complaint about it is enough.
            positions = positions[~self._table.frame.index[positions].duplicated()]
        self._count += len(positions)
        for row in positions[:_MOST_LISTED].tolist():
            self._listed.append((row, fault if isinstance(fault, str) else fault(row)))

    def add_cells(self, positions: NDArray[np.intp], column: str, fault: str) -> None:
        frame = self._table.frame

        def describe(row: int) -> str:
            name = frame[COLUMN].iloc[row] if column == CELL else column
            return f"{str(frame[column].iloc[row])[:80]!r} in {name!r} {fault}"

        self.add(positions, describe)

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
