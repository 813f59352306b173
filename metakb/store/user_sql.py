"""Runs a user's own queries, which may read anything and change nothing."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, wraps
from typing import Any, Protocol

import duckdb
import pyarrow as pa
from duckdb.func import FunctionNullHandling

from metakb.errors import UserError
from metakb.store.reader import Parameters, Reader, Row

# The store is attached read-only, but these statements would write to other files.
_WRITES_FILES = re.compile(r"\b(attach|copy|export)\b", re.IGNORECASE)
_VALUES = "map(varchar, double)"
_SINGLE_QUOTES = "Text goes in single quotes. Double quotes name a column."


class Adviser(Protocol):
    """What a query may ask of Python."""

    def characterise(
        self, path: str, target: str | None, list_name: str
    ) -> Mapping[str, float | None]: ...

    def consult(self, question: Row) -> Sequence[Row] | None:
        """The ranking of auto for a question of the macro `_consult`, if auto has one."""


def run(db: Reader, query: str, parameters: Parameters, adviser: Adviser) -> pa.Table:
    """The result of the last statement in `query`."""
    failures: list[UserError] = []

    def define(name: str, function: Callable[..., Any], takes: list[str], gives: str) -> None:
        @cache  # A macro may repeat its argument.
        @wraps(function)
        def call(*arguments: Any) -> Any:
            try:
                return function(*arguments)
            except UserError as error:
                failures.append(error)
                raise

        db.connection.create_function(
            name, call, list(takes), gives, null_handling=FunctionNullHandling.SPECIAL
        )

    ranking_type = db.value("select typeof(_consult(null))")
    fields = re.findall(r'(\w+)"? [A-Z]+', ranking_type)

    def consult(question: str) -> list[Row] | None:
        rows = adviser.consult(json.loads(question))
        return [{field: row[field] for field in fields} for row in rows] if rows else None

    define("python_characterise", adviser.characterise, ["varchar"] * 3, _VALUES)
    define("python_consult", consult, ["varchar"], ranking_type)
    db.connection.execute("""
        create temp macro characterise(path, target := null, list := 'kalousis') as
            python_characterise(path, target, list);
        create or replace temp macro _consult(question) as python_consult(to_json(question))
    """)
    try:
        return _last_result(db, query, parameters)
    except duckdb.Error as error:
        raise failures[0] if failures else UserError(_with_hint(str(error), query)) from None


def _with_hint(message: str, query: str) -> str:
    missing = re.search(r'Referenced column ("[^"]+") not found', message)
    return f"{message}\n{_SINGLE_QUOTES}" if missing and missing[1] in query else message


def _last_result(db: Reader, query: str, parameters: Parameters) -> pa.Table:
    statements = db.connection.extract_statements(query)
    if not statements:
        raise UserError('There is no query. Give one, as in: metakb sql "from leaderboard"')
    for statement in statements:
        if not _only_reads(statement.type.name, statement.query):
            raise UserError(
                "`metakb sql` only reads, so it takes nothing but queries. "
                "To add a table or view of your own, open the store read-write in a DuckDB "
                "client, then disconnect. To save a result, use --format csv."
            )
    for statement in statements:
        if isinstance(parameters, Mapping):
            given = {k: v for k, v in parameters.items() if k in statement.named_parameters}
            table = db.arrow(statement.query, given)
        else:
            table = db.arrow(statement.query, parameters)
    return table


def _only_reads(kind: str, text: str) -> bool:
    # A PIVOT arrives as MULTI. Both it and EXPLAIN ANALYZE can wrap any other statement.
    return kind == "SELECT" or (kind in ("MULTI", "EXPLAIN") and not _WRITES_FILES.search(text))
