"""The Python line that builds an algorithm."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from metakb.advice.subject import Subject
from metakb.learners.catalogue import THESIS_NAMES
from metakb.store.reader import Reader

_OUR_LEARNER = re.compile(r"(metakb\.learners[\w.]*)\.(\w+)\(\)")
_VALUES_KEPT = 4


def recipe(db: Reader, subject: Subject, algorithm: str, like: Sequence[str]) -> str | None:
    """Code for one of our learners, tuning among the values chosen on the datasets `like`.

    Other algorithms give None, since a stored definition is text and need not be safe to run.
    """
    definition = db.value(
        "select definition from algorithm where study = ? and algorithm = ?",
        [subject.study, algorithm],
    )
    if not (ours := _OUR_LEARNER.fullmatch(definition or "")):
        return None
    chosen: defaultdict[str, Counter[float]] = defaultdict(Counter)
    for text in db.column(
        """
        select parameters from result
        where study = ? and metric = ? and algorithm = ? and list_contains(?::varchar[], dataset)
            and json_type(try_cast(parameters as json)) = 'OBJECT'
        order by dataset, pass
        """,
        [subject.study, subject.metric, algorithm, like],
    ):
        for name, value in json.loads(text).items():
            if name.isidentifier() and isinstance(value, int | float):
                chosen[name][value] += 1
    arguments = [
        f"{name}={sorted(value for value, _ in counts.most_common(_VALUES_KEPT))}"
        for name, counts in chosen.items()
    ]
    if subject.protocol == "thesis" and algorithm in THESIS_NAMES:
        arguments.append("tuning='thesis'")
    module, learner = ours.groups()
    return f"from {module} import {learner}; model = {learner}({', '.join(arguments)})"
