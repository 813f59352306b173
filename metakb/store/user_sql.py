"""Runs a user's own queries, which may read anything and change nothing."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cache

import duckdb
import pyarrow as pa
from duckdb.func import FunctionNullHandling

from metakb.errors import UserError
from metakb.store.reader import Parameters, Reader

Describe = Callable[[str, str | None, str], tuple[str, Mapping[str, float | None]]]
"""From a path, a target and a list's name to the file's fingerprint and characteristics."""

# The store is attached read-only, but these statements would write to other files.
_WRITES_FILES = re.compile(r"\b(attach|copy|export)\b", re.IGNORECASE)


def run(db: Reader, query: str, parameters: Parameters, describe: Describe) -> pa.Table:
    """The result of the last statement in `query`."""
    failures: list[UserError] = []

    @cache  # A macro may repeat its argument, and each repeat would read the file.
    def characterise(path: str, target: str | None, list_name: str) -> dict[str, float | None]:
        try:
            fingerprint, values = describe(path, target, list_name)
        except UserError as error:
            failures.append(error)
            raise
        # By this key `suggest` knows a stored dataset, and withholds its family.
        return {**values, f"fingerprint:{fingerprint}": None}

    db.connection.create_function(
        "python_characterise",
        characterise,
        ["varchar"] * 3,
        "map(varchar, double)",
        null_handling=FunctionNullHandling.SPECIAL,
    )
    db.connection.execute("""
        create temp macro characterise(path, target := null, list := 'kalousis') as
            python_characterise(path, target, list)
    """)
    try:
        return _last_result(db, query, parameters)
    except duckdb.Error as error:
        raise failures[0] if failures else UserError(str(error)) from None


def _last_result(db: Reader, query: str, parameters: Parameters) -> pa.Table:
    statements = db.connection.extract_statements(query)
    if not statements:
        raise UserError('There is no query. Give one, as in: metakb sql "from leaderboard"')
    for statement in statements:
        if not _only_reads(statement.type.name, statement.query):
            raise UserError(
                "`metakb sql` only reads, so it takes nothing but queries. "
                "To add a table or view of your own, open the store in a "
                "DuckDB client; to save a result, use --format csv."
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
