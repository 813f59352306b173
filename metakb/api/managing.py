"""Creating, querying and tidying a store: init, use, refresh, sql, list and remove."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from metakb.api.base import Base
from metakb.errors import UserError, unknown_name
from metakb.names import Names, as_list
from metakb.progress import progress
from metakb.store.listings import LISTINGS

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from metakb.store.reader import Parameters
    from metakb.store.records import Removal

log = logging.getLogger("metakb")


class Managing(Base):
    @progress("Creating the store")
    def init(self, *, empty: bool = False) -> None:
        """Create the store, with a copy of the bundled knowledge unless `empty`."""
        if self.store.exists:
            raise UserError(
                f"{self.store.path} exists already, and was left as it is. Name another file "
                "with --db."
            )
        with self._write(empty=empty):
            pass
        log.info("Created %s.", self.store.path)

    @progress("Writing")
    def use(self, study: str) -> None:
        """Make `study` the default, for commands and for SQL alike."""
        with self.store.read(lookup=True) as db:
            db.resolve_study(study)
        with self._write() as writer:
            writer.use(study)
        log.info("The default study is now %r.", study)

    @progress("Refreshing")
    def refresh(self) -> None:
        """Bring the format, the views and the bundled knowledge up to date, and refit `auto`.

        Your own rows, tables and views stay as they are.
        """
        from metakb.store import starter

        if not self.store.exists:
            raise UserError(f"There is no store at {self.store.path}, so nothing to refresh.")
        with self._write(learn=False) as db:
            updated = starter.update(db, starter.FOLDER)
            db.repair()
            studies = db.column("select distinct study from result_summary order by study")
        if updated:
            log.info("Updated the bundled knowledge.")
        for study in studies:
            self._learn(study, set(), full=True)
        log.info("%s is up to date.", self.store.path)

    def sql(self, query: str, parameters: Parameters = None) -> pd.DataFrame:
        """Run a read-only query. `parameters` fill its `$name` or `?` places.

        Here SQL can also call `characterise(path, target := ...)` on a data file.
        """
        frame: pd.DataFrame = self.sql_arrow(query, parameters).to_pandas()
        return frame

    @progress("Querying")
    def sql_arrow(self, query: str, parameters: Parameters = None) -> pa.Table:
        """As `sql`, giving an Arrow table."""
        from metakb.api.sql_adviser import SqlAdviser
        from metakb.store import user_sql

        with self.store.read() as db:
            return user_sql.run(db, query, parameters, SqlAdviser(self.store))

    def list(self, what: str = "studies", *, study: str | None = None) -> pd.DataFrame:
        """The studies, datasets, algorithms, metrics or (characteristic) lists in the store."""
        frame: pd.DataFrame = self.list_arrow(what, study=study).to_pandas()
        return frame

    @progress("Listing")
    def list_arrow(self, what: str = "studies", *, study: str | None = None) -> pa.Table:
        """As `list`, giving an Arrow table."""
        if what not in LISTINGS:
            raise unknown_name("listing", what, LISTINGS)
        with self.store.read(lookup=True) as db:
            return db.arrow(LISTINGS[what], {"study": study and db.resolve_study(study)})

    @progress("Removing")
    def remove(
        self,
        *datasets: str,
        algorithms: Names = None,
        study: str | None = None,
        dry_run: bool = False,
    ) -> Removal:
        """Delete datasets, algorithms, the results where the two meet, or else all of `study`.

        Returns what was deleted or, with `dry_run`, what would be.
        """
        from metakb.store import removal

        chosen = as_list(algorithms) or ()
        with self.store.read(lookup=True) as db:
            planned = removal.plan(db, study, datasets, chosen)
        if dry_run:
            return planned
        with self._write(learn=False) as writer:
            done = removal.plan(writer, planned.study, datasets, chosen)
            removal.carry_out(writer, done)
        for name, touched in writer.touched.items():
            # Only a full refit takes deleted results out of the other datasets' rankings.
            self._learn(name, touched, full=name == done.study)
        return done
