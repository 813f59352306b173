"""Answers from the starter's files where they lie, defining only what each query names."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

import duckdb

from metakb.store import definitions, starter
from metakb.store.reader import Reader

_FORMULAS = ("na_distance", "epanechnikov")


class StarterLookup(Reader):
    """Setting up the whole schema takes ten times as long as a question about one dataset."""

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, folder: Path, register_udfs: Callable[[], None]
    ) -> None:
        super().__init__(connection)
        self._register_udfs = register_udfs
        self._undefined = {
            table: f"create view {table} as from {starter.table_file(folder, table)}"
            for table in definitions.STUDY_TABLES
        }
        self._undefined["setting"] = (
            "create view setting as select 'default_study' as name, study as value from study"
        )
        text = re.sub(r"(?m)^ *--.*", "", definitions.script("macros/*.sql", "views/*.sql"))
        for statement in re.split(r"(?m)^(?=create or replace)", text)[1:]:
            self._undefined[re.findall(r"\w+", statement[:80])[4]] = statement

    def _prepare(self, query: str) -> None:
        # A macro shows by its bracket, and a table or view by the word before it.
        for groups in re.findall(r'(\w+)"?\(|(?:from|join)\s+(\w+)', query):
            name = "".join(groups)
            if name not in self._undefined:
                continue
            if name in _FORMULAS:
                for formula in _FORMULAS:
                    del self._undefined[formula]
                self._register_udfs()
            else:
                statement = self._undefined.pop(name)
                self._prepare(statement)
                self.connection.execute(statement)
