"""The bundled study: one Parquet file per table."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from metakb.store import definitions
from metakb.store.definitions import STUDY_TABLES
from metakb.store.reader import Reader, literal

if TYPE_CHECKING:
    from metakb.store.writer import Writer

log = logging.getLogger("metakb")

FOLDER = Path(__file__).parents[1] / "starter"

# The tables whose rows carry a starter version, with their keys within a study.
_KEYS = {
    "study": (),
    "metric": ("metric",),
    "dataset": ("dataset",),
    "algorithm": ("algorithm",),
    "result": ("metric", "dataset", "algorithm", "seed", "pass"),
    "characteristic_definition": ("list", "name"),
    "characteristic": ("list", "dataset", "name"),
}


def dump(db: Reader, study: str, folder: Path) -> str:
    """Write a study as a starter, and return its version: a digest of what it holds."""
    key = [db.resolve_study(study)]
    digests = " union all ".join(
        f"select hash(*columns(* exclude (starter_version))) from {table} where study = $1"
        for table in _KEYS
    )
    version = f"{db.value(f'select bit_xor(digest) from ({digests}) as t (digest)', key):016x}"
    folder.mkdir(parents=True, exist_ok=True)
    for table in STUDY_TABLES:
        stamp = f"replace ({literal(version)} as starter_version)" if table in _KEYS else ""
        db.rows(
            f"copy (select * {stamp} from {table} where study = ? order by all) "
            f"to {literal(folder / f'{table}.parquet')} (compression zstd, compression_level 19)",
            key,
        )
    return version


def exists(folder: Path) -> bool:
    return (folder / "study.parquet").exists()


def copy_into(db: Reader, folder: Path) -> None:
    """Fill a new store."""
    for table in STUDY_TABLES:
        db.rows(f"insert into {table} by name from {table_file(folder, table)}")
    (study,) = db.rows("from study")
    definitions.put_setting(db, "default_study", study["study"])
    definitions.put_setting(db, "starter_version", study["starter_version"])
    definitions.define_wide_view(db)


def update(db: Writer, folder: Path) -> bool:
    """Replace the rows of an older starter, and say whether there were any. The user's stay."""
    if db.setting("starter_version") is None or not exists(folder):
        return False
    (new,) = db.rows(f"from {table_file(folder, 'study')}")
    if db.setting("starter_version") == new["starter_version"]:
        return False
    key = {"study": new["study"]}
    db.check_protocol(new["study"], new["protocol"])
    _note_clashes(db, folder, key)
    before = db.column("select dataset from dataset where study = $study", key)
    for table in ("result", "characteristic"):
        db.change(f"delete from {table} where study = $study and starter_version is not null", key)
    _release_names(db, key)
    for table, columns in _KEYS.items():
        same_key = "".join(f" and old.{name} is not distinct from new.{name}" for name in columns)
        free = "".join(
            f" and new.{name} not in (select name from clash where kind = '{name}')"
            for name in ("dataset", "algorithm")
            if name in columns
        )
        db.change(f"""
            insert into {table} by name from {table_file(folder, table)} as new
            where not exists (from {table} as old where old.study = new.study {same_key}) {free}
        """)
    _renumber(db, key)
    after = db.column("select dataset from dataset where study = $study", key)
    db.summarise(new["study"], sorted({*before, *after}))
    db.vectorise(new["study"], sorted({*before, *after}))
    db.change("delete from learned_ranking where study = $study", key)
    db.change("delete from learned_fit where study = $study", key)
    db.change(
        "update study set starter_version = ? where study = ?",
        [new["starter_version"], new["study"]],
    )
    definitions.put_setting(db, "starter_version", new["starter_version"])
    db.lists_changed = True
    return True


def _note_clashes(db: Writer, folder: Path, key: dict[str, str]) -> None:
    """Find where the user's own work gives a name, or content, another meaning than the starter.

    Such a dataset or algorithm keeps all its rows, and the starter's new ones are left out.
    """
    db.rows(
        f"""
        create or replace temp table clash as
        with own as (
            select dataset, algorithm from result where study = $study and starter_version is null
            union
            select dataset, null from characteristic
            where study = $study and starter_version is null
        )
        select 'dataset' as kind, unnest([new.dataset, old.dataset]) as name
        from {table_file(folder, "dataset")} as new
        inner join dataset as old
            on old.study = new.study
            and (old.dataset = new.dataset) <> coalesce(old.fingerprint = new.fingerprint, false)
        where old.starter_version is null or old.dataset in (select dataset from own)
        union
        select 'algorithm', new.algorithm
        from {table_file(folder, "algorithm")} as new
        inner join algorithm as old using (study, algorithm)
        where old.definition <> new.definition and old.algorithm in (select algorithm from own)
        """,
        key,
    )
    for kind, tables in [("dataset", ("result", "characteristic")), ("algorithm", ("result",))]:
        for table in (kind, *tables):
            db.change(
                f"update {table} set starter_version = null where study = $study "
                f"and {kind} in (select name from clash where kind = '{kind}')",
                key,
            )
    if names := db.column("select distinct name from clash order by name"):
        log.warning(
            "Your own results use these names, so they stay as they were: %s.", ", ".join(names)
        )


def _release_names(db: Writer, key: dict[str, str]) -> None:
    """Delete the starter's datasets, algorithms and lists, unless the user's rows use them."""
    for table, users in [
        ("dataset", ("result", "characteristic")),
        ("algorithm", ("result",)),
        ("metric", ("result",)),
        ("characteristic_definition", ("characteristic",)),
    ]:
        columns = ", ".join(_KEYS[table])
        used = " union ".join(f"select ({columns}) from {u} where study = $study" for u in users)
        db.change(
            f"delete from {table} where study = $study and starter_version is not null "
            f"and ({columns}) not in ({used})",
            key,
        )


def _renumber(db: Writer, key: dict[str, str]) -> None:
    """Old and new names of a list may share a position or leave a gap."""
    db.change(
        """
        update characteristic_definition as old set position = new.position
        from (
            select
                list,
                name,
                row_number() over (partition by list order by position, name) as position
            from characteristic_definition where study = $study
        ) as new
        where old.study = $study and old.list = new.list and old.name = new.name
        """,
        key,
    )


def table_file(folder: Path, table: str) -> str:
    return f"read_parquet({literal(folder / f'{table}.parquet')}, hive_partitioning = false)"
