"""Writes characteristic lists: those computed from content, and those loaded by name."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from metakb.errors import UserError
from metakb.store.records import DatasetRecord, OnConflict

if TYPE_CHECKING:
    from metakb.store.writer import Writer


def attach_to_content(db: Writer, study: str, dataset: DatasetRecord) -> None:
    """Give every stored copy of this content, in any study, the same characteristics."""
    copies = db.rows(
        "select study, dataset from dataset where fingerprint = ? order by all",
        [dataset.fingerprint],
    )
    lists, descriptions = dict(dataset.characteristics), dict(dataset.descriptions)
    for known in db.rows(
        """
        select
            list,
            list(name order by position) as names,
            list(value order by position) as values,
            list(description order by position) as descriptions
        from characteristic
        inner join dataset using (study, dataset)
        inner join characteristic_definition using (study, list, name)
        where fingerprint = $fingerprint and study <> $study and from_content
        group by study, dataset, list
        """,
        {"fingerprint": dataset.fingerprint, "study": study},
    ):
        if known["list"] not in lists:
            lists[known["list"]] = dict(zip(known["names"], known["values"], strict=True))
            descriptions[known["list"]] = dict(
                zip(known["names"], known["descriptions"], strict=True)
            )
    for copy in copies:
        # Other studies only gain what they lack, so that their rankings stay as they were.
        on_conflict: OnConflict = "replace" if copy["study"] == study else "keep"
        for list_name, values in lists.items():
            rows = [
                {"dataset": copy["dataset"], "name": name, "value": value}
                for name, value in values.items()
            ]
            with db.incoming(rows):
                texts = descriptions.get(list_name, {})
                add(db, copy["study"], list_name, texts, on_conflict, from_content=True)


def add(
    db: Writer,
    study: str,
    list_name: str,
    descriptions: Mapping[str, str],
    on_conflict: OnConflict,
    *,
    from_content: bool = False,
) -> int:
    """Store the view `incoming`, of (dataset, name, value), and count the values that changed."""
    key = {"study": study, "list": list_name}
    db.rows("""
        create or replace temp table given as
        select
            dataset::varchar as dataset,
            name::varchar as name,
            if(isfinite(value::double), value::double, null) as value,
            row_number() over () as line
        from incoming
    """)
    for twice in db.rows("""
        select dataset, name from given group by all having count(distinct [value]) > 1 limit 1
    """):
        raise UserError(
            f"Nothing was stored: {twice['name']!r} of {twice['dataset']!r} is given twice with "
            "different values. Keep one row per dataset."
        )
    db.add_names("dataset", study, "given")
    grown = _define(db, key, descriptions, from_content)
    stored = """
        characteristic.study = $study and characteristic.list = $list
        and characteristic.dataset = given.dataset and characteristic.name = given.name
    """
    # Another machine's arithmetic differs in the last digits, and that is no conflict.
    differs = """
        coalesce(
            abs(characteristic.value - given.value) > 1e-9 * abs(given.value),
            characteristic.value is distinct from given.value
        )
    """
    if on_conflict == "replace":
        db.change(f"delete from characteristic using given where {stored} and {differs}", key)
    elif on_conflict == "refuse":
        for row in db.rows(
            f"select given.* from given, characteristic where {stored} and {differs} limit 1", key
        ):
            raise UserError(
                f"Nothing was stored: the list {list_name!r} in study {study!r} has other values, "
                f"such as {row['name']!r} of {row['dataset']!r}. Use --replace to overwrite them."
            )
    changed = db.column(
        f"""
        insert into characteristic (study, list, dataset, name, value)
        select distinct $study, $list, dataset, name, value from given
        where not exists (from characteristic where {stored})
        returning dataset
        """,
        key,
    )
    # A new name lengthens every vector of the list.
    holders = "select dataset from characteristic_vector where study = $study and list = $list"
    if datasets := {*changed, *(db.column(holders, key) if grown else ())}:
        db.vectorise(study, sorted(datasets))
    return len(changed)


def _define(
    db: Writer, key: dict[str, str], descriptions: Mapping[str, str], from_content: bool
) -> bool:
    """Append the names that the list lacks, in the order given. Says whether there were any."""
    added = db.change(
        """
        insert into characteristic_definition by name
        with defined as (from characteristic_definition where study = $study and list = $list)
        select
            $study as study,
            $list as list,
            name,
            (select count(*) from defined) + row_number() over (order by min(line)) as position,
            ($texts::varchar[])[list_position($names::varchar[], name)] as description,
            $from_content as from_content
        from given
        where name not in (select name from defined)
        group by name
        """,
        {
            **key,
            "names": list(descriptions),
            "texts": list(descriptions.values()),
            "from_content": from_content,
        },
    )
    db.lists_changed |= added > 0
    return added > 0
