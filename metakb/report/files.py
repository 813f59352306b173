"""Writes a plot or a report where the user asked."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from metakb.errors import UserError

log = logging.getLogger("metakb")


def check_target(output: str | os.PathLike[str], formats: Sequence[str]) -> tuple[Path, str]:
    """The path and its format. Insisting on the suffix keeps a slip from replacing data."""
    path = Path(output).expanduser()
    format = path.suffix.lower().removeprefix(".")
    if format not in formats:
        endings = " or ".join(f".{one}" for one in formats)
        raise UserError(f"Cannot write {path}: give it a name that ends in {endings}.")
    if not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent}. Create it first.")
    return path, format


def write(path: Path, content: bytes) -> None:
    """An earlier file stays as it was until the new one is whole."""
    target = path.resolve()
    try:
        with TemporaryDirectory(dir=target.parent, prefix=".metakb-") as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(content)
            if target.is_file():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
    log.info("Wrote %s.", path)
