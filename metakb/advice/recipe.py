"""The Python that builds an algorithm, and fits it on the table as metakb read it."""

from __future__ import annotations

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from metakb.advice.subject import Subject
from metakb.learners.catalogue import THESIS_NAMES
from metakb.store.reader import Reader

if TYPE_CHECKING:
    from metakb.dataset import Dataset

_OUR_LEARNER = re.compile(r"(metakb\.learners[\w.]*)\.(\w+)\(\)")
_VALUES_KEPT = 4


def recipe(db: Reader, subject: Subject, algorithm: str, like: Sequence[str]) -> str | None:
    """`building` for a stored algorithm, from what was chosen on the datasets `like`."""
    definition = db.value(
        "select definition from algorithm where study = ? and algorithm = ?",
        [subject.study, algorithm],
    )
    if not definition:
        return None
    chosen = db.column(
        """
        select parameters from result
        where study = ? and metric = ? and algorithm = ? and list_contains(?::varchar[], dataset)
            and json_type(try_cast(parameters as json)) = 'OBJECT'
        order by dataset, pass
        """,
        [subject.study, subject.metric, algorithm, like],
    )
    is_thesis = subject.protocol == "thesis" and algorithm in THESIS_NAMES
    return building(definition, map(json.loads, chosen), is_thesis=is_thesis)


def building(
    definition: str, chosen: Iterable[Mapping[str, object]], *, is_thesis: bool = False
) -> str | None:
    """Code for one of our learners, tuning among the commonest of the values `chosen`.

    Other algorithms give None, since a stored definition is text and need not be safe to run.
    """
    if not (ours := _OUR_LEARNER.fullmatch(definition)):
        return None
    counts: defaultdict[str, Counter[float]] = defaultdict(Counter)
    for parameters in chosen:
        for name, value in parameters.items():
            if name.isidentifier() and isinstance(value, int | float):
                counts[name][value] += 1
    arguments = [
        f"{name}={sorted(value for value, _ in values.most_common(_VALUES_KEPT))}"
        for name, values in counts.items()
    ]
    arguments += ["tuning='thesis'"] * is_thesis
    module, learner = ours.groups()
    return f"from {module} import {learner}; model = {learner}({', '.join(arguments)})"


def fitting(source: object, dataset: Dataset, nominal: Iterable[str], ignore: Iterable[str]) -> str:
    """Code that fits `model`. All but a file is called `source`: a URL may hold a password."""
    is_file = (
        isinstance(source, str | os.PathLike)
        and "://" not in str(source)
        and Path(source).expanduser().is_file()
    )
    arguments = [repr(str(source)) if is_file else "source", f"target={dataset.target!r}"]
    arguments += [
        f"{key}={names if isinstance(names, str) else list(names)!r}"
        for key, names in {"nominal": nominal, "ignore": ignore}.items()
        if names
    ]
    if options := [
        f"{field.name}={value!r}"
        for field in fields(dataset.options)
        if (value := getattr(dataset.options, field.name)) != field.default
    ]:
        arguments.append(f"options=metakb.ReadOptions({', '.join(options)})")
    return (
        f"import metakb; table = metakb.as_dataset({', '.join(arguments)})\n"
        "model.fit(table.inputs, table.response)  # predict on metakb.as_inputs(rows, like=table)"
    )
