"""From whatever names a dataset to a `Dataset`."""

import logging
from collections.abc import Iterable
from copy import copy

import pandas as pd

from metakb.dataset import Dataset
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

    Its `inputs` and `response` are ready to fit a learner on, and `notes` say what was decided.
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
    dataset = Dataset(
        loaded.frame, loaded.target, name=name, declared_classes=loaded.declared_classes
    )
    dataset.options, dataset.notes = options, loaded.notes
    return dataset


@progress("Reading the table")
def as_inputs(source: Source, *, like: Dataset, options: ReadOptions | None = None) -> pd.DataFrame:
    """New rows for a learner that was fitted on `like.inputs`: the same columns, read alike.

    Without `options`, gaps, decimal marks and dates are spelled as they were for `like`.
    """
    known = like.options
    spelled_alike = ReadOptions(
        missing=known.missing, decimal=known.decimal, day_first=known.day_first
    )
    return read_inputs(source, like.kinds, options or spelled_alike)
