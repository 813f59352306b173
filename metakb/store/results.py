"""Appends rows to `result`, and settles those whose key is there already."""

from __future__ import annotations

from metakb.errors import UserError
from metakb.store.reader import Reader, Row
from metakb.store.records import STATUSES, OnConflict

_KEY = "metric, dataset, algorithm, seed, pass"
_CONTENT = "value, status, seconds"
_MOST_EXAMPLES = 5

# The columns a caller may give, and what stands in for an absent one.
_DEFAULTS = {
    "metric": "$metric",
    "dataset": "null",
    "algorithm": "null",
    "seed": "null",
    "pass": "1",
    "value": "null",
    "status": "'ok'",
    "reason": "null",
    "seconds": "null",
    "tune_seconds": "null",
    "fit_seconds": "null",
    "predict_seconds": "null",
    "parameters": "null",
    "source": "$source",
}
_TIMES = ("tune_seconds", "fit_seconds", "predict_seconds")


class Appended:
    """The rows of the view `incoming`, once inserted.

    They go straight into `result` and are checked there, which spares a large load a staging
    copy. A failed check fails the write, and the whole draft is thrown away.
    """

    def __init__(self, db: Reader, study: str, metric: str | None, source: str | None) -> None:
        self.db = db
        self.study = study
        # Row ids hold still within a transaction, and new rows get the highest.
        last = db.value("select coalesce(max(rowid), -1) from result")
        self.is_new = f"rowid > {last:d}"
        self.count: int = self._insert(metric, source)

    def _insert(self, metric: str | None, source: str | None) -> int:
        given = set(self.db.column("select column_name from (describe incoming)"))
        if unknown := given.difference(_DEFAULTS):
            raise ValueError(f"`result` has no column {', '.join(sorted(unknown))}")
        values = dict(_DEFAULTS)
        if parts := [time for time in _TIMES if time in given]:
            total = " + ".join(f"coalesce({part}::double, 0)" for part in parts)
            values["seconds"] = f"if(coalesce({', '.join(parts)}) is null, null, {total})"
        for name in given:
            values[name] = f"coalesce(incoming.{name}, {values[name]})"
        count: int = self.db.value(
            f"""
            insert into result by name
            select
                $study as study,
                make_timestamp(epoch_us(now())) as added_at,
                {", ".join(f"{value} as {name}" for name, value in values.items())}
            from incoming
            """,
            {"study": self.study, "metric": metric, "source": source},
        )
        return count

    def check(self) -> None:
        """The last line of defence. Loaders report bad rows sooner, with line numbers."""
        bad = self.db.rows(
            f"""
            select {_KEY}, case
                when not list_contains($statuses, status) then 'has the unknown status ' || status
                when kind is null then 'has a metric whose direction is not known'
                when status = 'ok' and value is null then 'has no value, yet did not fail'
                when not isfinite(value) then 'is not a finite number'
                when status = 'ok' and kind = 'rate' and value not between 0 and 1
                    then 'is a rate outside 0 to 1'
                when seconds < 0 or not isfinite(seconds) then 'has an impossible time'
            end as problem
            from result left join metric using (study, metric)
            where result.{self.is_new} and problem is not null
            limit {_MOST_EXAMPLES}
            """,
            {"statuses": STATUSES},
        )
        if bad:
            lines = "".join(f"\n  {_describe(row)} {row['problem']}" for row in bad)
            raise UserError(f"Nothing was stored. Correct these results:{lines}")

    def settle(self, on_conflict: OnConflict) -> tuple[int, int]:
        """Leave one row per key. Returns how many new rows replaced one and how many were dropped.

        Needs the temporary table `touched`, with the datasets of the new rows.
        """
        scope = "study = $study and dataset in (select dataset from touched)"
        parameters = {"study": self.study}
        # Equal hashes only nominate rows; the real keys decide.
        if not self.db.value(
            f"select count(*) - count(distinct hash({_KEY})) from result where {scope}", parameters
        ):
            return 0, 0
        self.db.rows(
            f"""
            create or replace temp table clash as
            select
                min(rowid) filter (where not {self.is_new}) as old_row,
                min(rowid) filter (where {self.is_new}) as new_row,
                min(hash({_CONTENT})) filter (where {self.is_new})
                    <> max(hash({_CONTENT})) filter (where {self.is_new}) as ambiguous,
                min(hash({_CONTENT})) <> max(hash({_CONTENT})) as differs
            from result
            where {scope}
            group by {_KEY}
            having new_row is not null
            """,
            parameters,
        )
        self._refuse("ambiguous", "appear twice with different values", "Give each its own pass")
        if on_conflict == "refuse":
            self._refuse(
                "differs",
                "differ from those stored",
                "Use --replace to overwrite them, or --study to keep both",
            )
        wins = "differs" if on_conflict == "replace" else "false"
        replaced = self.db.value(
            f"delete from result where rowid in (select old_row from clash where {wins})"
        )
        dropped = self.db.value(f"""
            delete from result
            where {self.is_new}
            and rowid not in (select new_row from clash where old_row is null or {wins})
        """)
        self.db.rows("drop table clash")
        return replaced, dropped

    def _refuse(self, condition: str, problem: str, cure: str) -> None:
        rows = self.db.rows(f"""
            select {_KEY}, count(*) over () as total from result
            where rowid in (select new_row from clash where {condition})
            order by all limit {_MOST_EXAMPLES}
        """)
        if rows:
            lines = "".join(f"\n  {_describe(row)}" for row in rows)
            raise UserError(
                f"Nothing was stored: in study {self.study!r}, {rows[0]['total']:,} result(s) "
                f"{problem}. {cure}. For example:{lines}"
            )


def _describe(row: Row) -> str:
    return f"{row['metric']} of {row['algorithm']!r} on {row['dataset']!r}, pass {row['pass']}"
