"""Opens store files, and changes one by copying it and renaming the copy over it."""

from __future__ import annotations

import logging
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import duckdb

from metakb.errors import UserError
from metakb.store.definitions import FORMAT
from metakb.store.reader import Reader, literal

log = logging.getLogger("metakb")

# The oldest DuckDB that must open the file: BI tools ship drivers of that age.
STORAGE_VERSION = "v1.4.0"
_RETRY_SECONDS = (0.05, 0.1, 0.2, 0.4)


class StoreBusy(UserError):
    """Another program holds the store in a way that keeps us out."""


def beside(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.name}.{suffix}")


def connect() -> duckdb.DuckDBPyConnection:
    """A database of its own. `duckdb.connect(path)` would reuse this process's old snapshot."""
    spill = Path(tempfile.gettempdir(), f"metakb-{os.urandom(8).hex()}")
    connection = duckdb.connect(config={"temp_directory": str(spill)})
    # DuckDB draws its bar on stdout, among the data.
    connection.execute("set enable_progress_bar = false")
    return connection


def attach(connection: duckdb.DuckDBPyConnection, path: Path, options: str = "read_only") -> None:
    connection.execute(f"attach {literal(path)} as store (type duckdb, {options}); use store")


def open_store(connection: duckdb.DuckDBPyConnection, path: Path) -> dict[str, str]:
    """Attach a store read-only and return its settings, or say what is wrong with the file."""
    not_a_store = UserError(f"{path} is not a metakb store. Name another file with --db.")
    try:
        attach(connection, path)
        settings = dict(connection.execute("select name, value from setting").fetchall())
    except (duckdb.CatalogException, duckdb.BinderException):
        raise not_a_store from None
    except duckdb.Error as error:
        if "not a valid DuckDB" in str(error) or path.is_dir():
            raise not_a_store from None
        raise explain(error, path) from None
    if not str(settings.get("metakb_format")).isdecimal():
        raise not_a_store
    if int(settings["metakb_format"]) > FORMAT:
        raise UserError(
            f"{path} has format {settings['metakb_format']}, from a newer release of metakb; this "
            f"one reads up to format {FORMAT}. Upgrade metakb to use it."
        )
    return settings


def explain(error: Exception, path: Path) -> UserError:
    """What a failure of the file or the disk means for the user."""
    text = str(error).splitlines()[0]
    if re.search("Conflicting lock|file handle conflict|used by another process", text):
        holder = re.search(r"(?:held|open) in\s+(.+?\(PID \d+\))", str(error))
        return StoreBusy(
            f"{path} is held by {holder[1] if holder else 'another connection'}, which locks "
            "others out. Close it there and reconnect read-only: `metakb connect` shows how."
        )
    if re.search("No space left|quota exceeded|File too large", text):
        cure = "A write needs room for a second copy of the store. Free some space and try again."
    elif re.search("Permission denied|Read-only file system|not permitted", text):
        cure = "Check the permissions of the file and its folder, or name another file with --db."
    elif "version number" in text or "newer version" in text:
        cure = "A newer DuckDB wrote it. Upgrade metakb and DuckDB to use it."
    elif isinstance(error, OSError):
        cure = "Check the path, or name another file with --db."
    else:
        cure = "The file seems to be damaged. Restore it from a backup or an export."
    return UserError(f"Cannot use {path}, and nothing was changed: {text.rstrip('.')}. {cure}")


@contextmanager
def write_lock(path: Path) -> Iterator[None]:
    """Queue behind other writers. The system frees the lock when its holder dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(beside(path, "lock"))
    try:
        lock.acquire(timeout=2)
    except Timeout:
        log.info("Waiting for another write to %s to finish.", path)
        lock.acquire()
    try:
        yield
    finally:
        # Safe while it is held: a waiter that wins a deleted file sees that, and tries again.
        with suppress(OSError):
            beside(path, "lock").unlink()
        lock.release()


class Draft(Reader):
    """A private, writable copy of a store. Hold `write_lock` for as long as it lives."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path = path
        self.copy = beside(path, "draft")
        self.stored_format = 0
        self._held = stack.enter_context(ExitStack())
        self._discard()
        stack.callback(self._discard)
        if path.exists():
            self._copy_original()
        super().__init__(stack.enter_context(closing(connect())))
        as_new = f"storage_version {literal(STORAGE_VERSION)}"
        attach(self.connection, self.copy, "read_write" if self.stored_format else as_new)

    def publish(self) -> None:
        """Make the copy durable, then put it in the original's place in one step."""
        self.connection.execute("checkpoint store")
        self.connection.close()
        with self.copy.open("rb+") as copy:
            os.fsync(copy.fileno())
        if self.stored_format:
            shutil.copymode(self.path, self.copy)
        if os.name == "nt":
            self._held.close()
            self._rename_when_free()
            return
        self.copy.replace(self.path)
        folder = os.open(self.path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    def _copy_original(self) -> None:
        # Opening to write fails on a store that its owner has made read-only, as it should.
        original = self._held.enter_context(self.path.open("rb+"))
        if beside(self.path, "wal").exists():
            self._replay_log()
        # This reader keeps read-write clients out until the rename, since their changes would be
        # lost. Closing any handle on the file would drop its lock, so `original` stays open too.
        guard = self._held.enter_context(closing(connect()))
        self.stored_format = int(open_store(guard, self.path)["metakb_format"])
        private = os.open(self.copy, os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600)
        with os.fdopen(private, "wb") as copy:
            shutil.copyfileobj(original, copy, 1 << 20)

    def _replay_log(self) -> None:
        """Fold in what a crashed client had committed. Its log would not fit the new file."""
        with closing(connect()) as connection:
            open_store(connection, self.path)
        with closing(connect()) as connection:
            attach(connection, self.path, "read_write")
            connection.execute("checkpoint store")

    def _rename_when_free(self) -> None:
        for seconds in _RETRY_SECONDS:
            try:
                self.copy.replace(self.path)
            except PermissionError:
                time.sleep(seconds)
            else:
                return
        raise StoreBusy(
            f"Windows will not replace {self.path} while a program has it open. Disconnect that "
            "program and try again."
        )

    def _discard(self) -> None:
        for leftover in (self.copy, beside(self.copy, "wal")):
            leftover.unlink(missing_ok=True)
