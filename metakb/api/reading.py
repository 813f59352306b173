"""From whatever names a dataset to a `Dataset`."""

import logging
import os
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from typing import Any

import pandas as pd

from metakb.dataset import Dataset, Reading
from metakb.errors import UserError
from metakb.loaders.datasets import read_dataset
from metakb.loaders.formats import Source
from metakb.loaders.inputs import read_inputs
from metakb.loaders.options import DEFAULT_READING, ReadOptions
from metakb.progress import progress

DatasetSource = Source | Dataset

log = logging.getLogger("metakb")


@progress("Reading the table")
def as_dataset(
    source: DatasetSource,
    *,
    target: str | None = None,
    nominal: Iterable[str] = (),
    ignore: Iterable[str] = (),
    name: str | None = None,
    options: ReadOptions | None = None,
) -> Dataset:
    """Read a path, a database URL or a DataFrame as every command does.

    Its `inputs` and `response` are ready to fit a learner on.
    """
    if isinstance(source, Dataset):
        if nominal or ignore or target not in (None, source.target):
            raise UserError("A Dataset has its target and inputs already. Pass a DataFrame.")
        renamed = copy(source)
        renamed.name = name or source.name
        return renamed if name else source
    options = options or DEFAULT_READING
    loaded = read_dataset(source, target=target, nominal=nominal, ignore=ignore, options=options)
    name = name or loaded.name
    for note in loaded.notes:
        log.warning("%s: %s", name, note)
    return Dataset(
        loaded.frame,
        loaded.target,
        name=name,
        declared_classes=loaded.declared_classes,
        reading=Reading(options, loaded.settled),
    )


@progress("Reading the table")
def as_inputs(source: Source, *, like: Dataset, options: ReadOptions | None = None) -> pd.DataFrame:
    """New rows for a learner that was fitted on `like.inputs`: the same columns, read alike.

    Gaps, decimal marks and dates are taken to be spelled as they were for `like`, but for what
    `options` say.
    """
    given, known = options or DEFAULT_READING, like.reading.options
    inherited: dict[str, Any] = {"decimal": known.decimal, "day_first": known.day_first}
    stated = {key: value for key in inherited if (value := getattr(given, key)) is not None}
    alike = replace(given, missing=known.missing + given.missing, **inherited | stated)
    settled = {name: own | stated for name, own in like.reading.settled.items()}
    return read_inputs(source, like.inputs, settled, alike)


def file_of(source: object) -> str | None:
    """The path that `source` is, if any. Never a database URL, which may hold a password."""
    is_path = isinstance(source, str | os.PathLike) and source != "-" and "://" not in str(source)
    return str(source) if is_path else None
