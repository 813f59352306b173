"""`Store`: where a knowledge base lives, and the two ways into it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from metakb.errors import UserError
from metakb.store import definitions, files, starter, udfs
from metakb.store.lookup import StarterLookup
from metakb.store.reader import Reader

if TYPE_CHECKING:
    from metakb.store.spool import Spool
    from metakb.store.writer import Writer

DEFAULT_PATH = "metakb.duckdb"
_FILE_ERRORS = (
    duckdb.FatalException,
    duckdb.IOException,
    duckdb.ResourceInUseException,
    duckdb.SerializationException,
    duckdb.TransactionException,
)


class Store:
    """A DuckDB file that any number of processes read while one at a time replaces it.

    Without `path` it is `METAKB_DB`, else ./metakb.duckdb, and reading answers from the starter
    until the first write. `distance` and `kernel` replace the two formulas in every query.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        distance: udfs.Distance | None = None,
        kernel: udfs.Kernel | None = None,
    ) -> None:
        self.is_default = path is None
        chosen = (os.environ.get("METAKB_DB") or DEFAULT_PATH) if path is None else path
        # Writes replace the target of a symlink, and never the link.
        self.path = Path(chosen).expanduser().resolve()
        self.distance = distance
        self.kernel = kernel

    @property
    def exists(self) -> bool:
        return self.path.exists()

    @property
    def spool(self) -> Spool:
        """Where long commands put finished work. Every write stores what waits there."""
        from metakb.store.spool import Spool

        return Spool(files.beside(self.path, "spool"))

    def connect(self) -> duckdb.DuckDBPyConnection:
        """A read-only connection to the present snapshot, with the UDFs. The caller closes it."""
        with ExitStack() as stack:
            connection = stack.enter_context(closing(files.connect()))
            self._open(connection, lookup=False, missing_ok=False)
            stack.pop_all()
        return connection

    @contextmanager
    def read(self, *, lookup: bool = False, missing_ok: bool = False) -> Iterator[Reader]:
        """Read one snapshot, whatever is written meanwhile.

        With `lookup` the starter opens ten times faster. Queries must then go through the
        reader's methods, and name each table after `from` or `join`, in lower case.
        With `missing_ok`, any store that is not there yet reads as the starter, which is what
        the first write will find in it.
        """
        with closing(files.connect()) as connection, self._file_errors(*_FILE_ERRORS):
            yield self._open(connection, lookup=lookup, missing_ok=missing_ok)

    @contextmanager
    def write(self, *, empty: bool = False, dry_run: bool = False) -> Iterator[Writer]:
        """Change the store, all or nothing. A new store gets the starter unless `empty`.

        Other writers wait for the block to end, so measure and fit before entering it.
        """
        from metakb.store.writer import Writer

        if not self.path.parent.is_dir():
            raise UserError(f"There is no folder {self.path.parent}. Create it, or correct --db.")
        with ExitStack() as stack:
            with self._file_errors(OSError, *_FILE_ERRORS):
                stack.enter_context(files.write_lock(self.path))
                draft = files.Draft(self.path, stack)
                db = Writer(draft.connection)
                db.connection.begin()
                db.changed = definitions.upgrade(db, draft.stored_format)
                if not draft.stored_format and not empty:
                    _fill(db)
                db.connection.commit()
                merged = [] if dry_run else self.spool.merge_into(db)
            with self._file_errors(*_FILE_ERRORS):
                db.connection.begin()
                yield db
            if dry_run:
                db.touched.clear()
                return
            with self._file_errors(OSError, *_FILE_ERRORS):
                if db.lists_changed:
                    definitions.define_wide_view(db)
                db.connection.commit()
                if db.changed:
                    draft.publish()
            self.spool.clear(merged)

    def _open(
        self, connection: duckdb.DuckDBPyConnection, *, lookup: bool, missing_ok: bool
    ) -> Reader:
        register_udfs = partial(udfs.register, connection, self.distance, self.kernel)
        db = Reader(connection)
        if self.exists:
            self._attach(db)
        elif not (self.is_default or missing_ok):
            raise UserError(
                f"There is no store at {self.path}. Check the path, or create one with "
                "`metakb --db PATH init`."
            )
        elif lookup and starter.exists(starter.FOLDER):
            return StarterLookup(connection, starter.FOLDER, register_udfs)
        else:
            definitions.upgrade(db, 0)
            _fill(db)
        register_udfs()
        return db

    def _attach(self, db: Reader) -> None:
        settings = files.open_store(db.connection, self.path)
        if int(settings["metakb_format"]) < definitions.FORMAT:
            raise UserError(f"{self.path} is from an older release. Run `metakb refresh` on it.")
        if settings.get("definitions") != definitions.version():
            definitions.overlay(db)

    @contextmanager
    def _file_errors(self, *kinds: type[Exception]) -> Iterator[None]:
        try:
            yield
        except kinds as error:
            raise files.explain(error, self.path) from None


def _fill(db: Reader) -> None:
    if starter.exists(starter.FOLDER):
        starter.copy_into(db, starter.FOLDER)
