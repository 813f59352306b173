"""Reaching a store from other programs: export and connect."""

from __future__ import annotations

import logging
import os
import re
from pathlib import Path

from metakb.api.base import Base
from metakb.errors import UserError
from metakb.progress import progress

log = logging.getLogger("metakb")

# Wide enough that a mistyped URL never becomes a folder with a password in its name.
_URL = re.compile(r"[\w+]{2,}:|.*://|.*:.*@")


class Sharing(Base):
    @progress("Exporting")
    def export(
        self,
        target: str | os.PathLike[str],
        *names: str,
        format: str | None = None,
        study: str | None = None,
        schema: str | None = None,
    ) -> dict[str, int]:
        """Write tables and views, by default all of metakb's, and return the rows of each.

        `target` is a folder (of parquet, csv or xlsx, by `format`), a file with one of those
        suffixes, or a SQLAlchemy URL (with `schema`). Only what metakb wrote is ever replaced.
        """
        from metakb.store import exporting, relations

        address = target if isinstance(target, str) and _is_url(target) else None
        if any(_is_url(name) or Path(name).suffix[1:] in exporting.FORMATS for name in names):
            raise UserError("The target comes first, as in: metakb export out.csv leaderboard")
        if address and format:
            raise UserError("--format is for files. Leave it out when publishing to a database.")
        if schema and not address:
            raise UserError("--schema is for databases. Leave it out when exporting files.")
        with self.store.read() as db:
            chosen = relations.choose(db, names, study)
            if address:
                from metakb.store import publishing

                counts = publishing.publish(db, chosen, address, schema)
                target = publishing.shown(address)
            else:
                counts = exporting.export(db, chosen, Path(target).expanduser(), format)
        what = next(iter(counts)) if len(counts) == 1 else f"{len(counts)} tables and views"
        log.info("Wrote %s to %s: %s rows.", what, target, f"{sum(counts.values()):,}")
        return counts

    def connect(self) -> dict[str, str]:
        """By client, the command or URL that opens the store read-only."""
        from metakb.store.clients import connection_strings

        # The store is not opened: this is the advice for when a client has locked it.
        if not self.store.exists:
            raise UserError(
                f"There is no store at {self.store.path} to connect to. `metakb init` creates "
                "one, with the bundled knowledge."
            )
        return connection_strings(self.store.path)


def _is_url(text: str) -> bool:
    return bool(_URL.match(text)) and not Path(text).is_absolute()
