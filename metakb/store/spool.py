"""Finished work that waits beside the store, so that a kill or a refused write loses nothing."""

from __future__ import annotations

import json
import logging
import os
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from metakb.store.records import Algorithm, Batch, DatasetRecord, Metric, Study

log = logging.getLogger("metakb")

_ABANDONED_AFTER_SECONDS = 60


class Spool:
    """A folder with one JSON file per batch. Any number of processes may add to it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def append(self, batch: Batch) -> None:
        text = json.dumps(asdict(batch))
        partial = self.folder / f"{time.time_ns()}-{os.urandom(4).hex()}.partial"
        while True:
            self.folder.mkdir(exist_ok=True)
            # A write may tidy the empty folder away between these two steps.
            with suppress(FileNotFoundError), partial.open("w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
                break
        partial.rename(partial.with_suffix(".json"))

    def waiting(self) -> list[Path]:
        """The batches, oldest first."""
        return sorted(self.folder.glob("*.json"))

    @staticmethod
    def read(path: Path) -> Batch:
        fields = json.loads(path.read_text(encoding="utf-8"))
        return Batch(
            Study(**fields["study"]),
            DatasetRecord(**fields["dataset"]),
            [Algorithm(**algorithm) for algorithm in fields["algorithms"]],
            fields["results"],
            [Metric(**metric) for metric in fields["metrics"]],
            fields["on_conflict"],
        )

    @staticmethod
    def set_aside(path: Path, reason: Exception) -> None:
        """Keep a batch that the store refuses, where it blocks no later write."""
        kept = path.rename(path.with_suffix(".refused"))
        log.warning("Finished work was not stored, and is kept in %s. %s", kept, reason)

    def clear(self, merged: list[Path]) -> None:
        for path in merged:
            path.unlink(missing_ok=True)
        with suppress(OSError):
            for partial in self.folder.glob("*.partial"):
                if time.time() - partial.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                    partial.unlink()
            self.folder.rmdir()
