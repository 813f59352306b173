"""What every group of commands shares: the store, and the way to change it."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from metakb.errors import UserError

if TYPE_CHECKING:
    from metakb.store.database import Store
    from metakb.store.udfs import Distance, Kernel
    from metakb.store.writer import Writer

log = logging.getLogger("metakb")


class Base:
    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        distance: Distance | None = None,
        kernel: Kernel | None = None,
    ) -> None:
        self._path = path
        self._distance = distance
        self._kernel = kernel

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.store.path)!r})"

    @cached_property
    def store(self) -> Store:
        # Imported here, so that `metakb --help` loads no numeric library.
        from metakb.store.database import Store

        return Store(self._path, distance=self._distance, kernel=self._kernel)

    @contextmanager
    def _write(
        self, *, empty: bool = False, dry_run: bool = False, learn: bool = True
    ) -> Iterator[Writer]:
        """Change the store, then bring the learned rankings of what changed up to date."""
        with self.store.write(empty=empty, dry_run=dry_run) as db:
            yield db
        try:
            for study, datasets in db.touched.items() if learn else ():
                self._learn(study, datasets)
        except UserError as error:
            log.warning(
                "The change is stored, but auto's rankings wait for `metakb refresh`. %s", error
            )

    def _learn(self, study: str, datasets: set[str], *, full: bool = False) -> None:
        """Runs after the write, since fitting a model must not hold up other writers."""
        from metakb.advice import learned

        learned.update(self.store, study, datasets, full=full)
