"""Deletes datasets, algorithms or a whole study."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from metakb.errors import UserError, unknown_name
from metakb.store.definitions import STUDY_TABLES
from metakb.store.records import Removal

if TYPE_CHECKING:
    from metakb.store.reader import Reader
    from metakb.store.writer import Writer

# The tables that have each column.
_BY_ALGORITHM = ("result", "result_summary", "learned_ranking")
_BY_DATASET = (*_BY_ALGORITHM, "characteristic", "characteristic_vector", "dataset")


def plan(
    db: Reader, study: str | None, datasets: Sequence[str], algorithms: Sequence[str]
) -> Removal:
    """Check the names, and count what `carry_out` would delete."""
    if not (study or datasets or algorithms):
        raise UserError("Name what to remove: datasets, --algorithms, or a whole --study.")
    studies = {db.resolve_study(study, name) for name in datasets} or {db.resolve_study(study)}
    if len(studies) > 1:
        raise UserError("These datasets are in different studies. Name one with --study.")
    (study,) = studies
    known = db.column("select algorithm from algorithm where study = ?", [study])
    for stray in set(algorithms).difference(known):
        raise unknown_name("algorithm", stray, known, f"study {study!r}")
    scope, parameters = _scope(study, datasets, algorithms)
    results = db.value(f"select count(*) from result where {scope}", parameters)
    return Removal(study, tuple(datasets), tuple(algorithms), results)


def carry_out(db: Writer, removal: Removal) -> None:
    study, datasets, algorithms = removal.study, removal.datasets, removal.algorithms
    scope, parameters = _scope(study, datasets, algorithms)
    affected = db.column(f"select distinct dataset from result_summary where {scope}", parameters)
    tables: Sequence[str]
    if datasets and algorithms:
        tables = ("result",)
    elif datasets:
        tables = _BY_DATASET
    elif algorithms:
        tables = (*_BY_ALGORITHM, "algorithm")
    else:
        tables = STUDY_TABLES
    for table in tables:
        db.change(f"delete from {table} where {scope}", parameters)
    if datasets or algorithms:
        # What a failure is charged depends on the other algorithms.
        db.summarise(study, affected)
    else:
        _forget(db, study)


def _forget(db: Writer, study: str) -> None:
    db.lists_changed = True
    db.touched.pop(study, None)
    db.change("""
        delete from setting
        where name = 'starter_version' and not exists (from study where starter_version is not null)
    """)
    if db.change("delete from setting where name = 'default_study' and value = ?", [study]):
        for heir in db.column("from study order by starter_version is null, study limit 1"):
            db.use(heir)


def _scope(
    study: str, datasets: Sequence[str], algorithms: Sequence[str]
) -> tuple[str, list[str | list[str]]]:
    condition = "study = ?"
    parameters: list[str | list[str]] = [study]
    for column, names in (("dataset", datasets), ("algorithm", algorithms)):
        if names:
            condition += f" and {column} in (select unnest(?))"
            parameters.append(list(names))
    return condition, parameters
