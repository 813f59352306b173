"""From the ways a user names algorithms to estimators that are ready to be measured."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeAlias

import cloudpickle
from sklearn.base import clone, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import ParameterGrid

from metakb.benchmark.definitions import define, library_versions, parts
from metakb.errors import UserError, require_extra, unknown_name
from metakb.learners import STANDARD, THESIS, Tuned
from metakb.learners.base import TableClassifier
from metakb.learners.catalogue import GROUPS, OPTIONAL_NAMES, is_installed
from metakb.names import as_list

AlgorithmSpec: TypeAlias = Any
"""A learner's or group's name, "module:factory", an estimator, an (estimator, grid) pair, a
mapping from names to estimators or pairs, or a list of any of these."""


@dataclass(frozen=True)
class Algorithm:
    """A named estimator, pickled so that only the process that measures it need load it."""

    name: str
    definition: str
    version: str
    modules: tuple[str, ...]
    pickled: bytes = field(repr=False)


def resolve_algorithms(spec: AlgorithmSpec = None) -> list[Algorithm]:
    """The algorithms that `spec` names; by default the installed standard learners."""
    found: dict[str, Algorithm] = {}
    for name, estimator in _named_estimators("standard" if spec is None else spec):
        algorithm = _algorithm(name, estimator)
        if found.setdefault(name, algorithm).definition != algorithm.definition:
            raise UserError(
                f"Two different algorithms are called {name!r}. Give each a name of its own: "
                "{'name': estimator} in Python, name=module:factory on the command line."
            )
    if not found:
        raise UserError("Name at least one algorithm, as in: lda,knn")
    return list(found.values())


def _named_estimators(spec: AlgorithmSpec) -> Iterator[tuple[str, Any]]:
    if isinstance(spec, str) and "," in spec:
        yield from _named_estimators(as_list(spec))
    elif isinstance(spec, str) and ":" in spec:
        name, _, path = spec.rpartition("=")
        yield name or path.rpartition(":")[2], _call_factory(path)
    elif isinstance(spec, str):
        yield from ((name, learner()) for name, learner in _built_in(spec).items())
    elif isinstance(spec, Mapping):
        yield from spec.items()
    elif _is_pair(spec):
        yield type(spec[0]).__name__, spec
    elif isinstance(spec, Iterable) and not hasattr(spec, "fit"):
        for item in spec:
            yield from _named_estimators(item)
    else:
        yield type(spec.estimator if isinstance(spec, Tuned) else spec).__name__, spec


def _is_pair(spec: Any) -> bool:
    grid_follows = isinstance(spec, tuple) and len(spec) == 2 and isinstance(spec[1], dict | list)
    return grid_follows and hasattr(spec[0], "fit")


def _built_in(name: str) -> Mapping[str, type]:
    if name == "standard":
        return {name: learner for name, learner in STANDARD.items() if is_installed(name)}
    if name == "thesis":
        return THESIS
    if name in OPTIONAL_NAMES:
        require_extra(name, "boost")
    if name in STANDARD:
        return {name: STANDARD[name]}
    from metakb.learners.bhatt import BHATT

    if name == "bhatt":
        return BHATT
    if name in BHATT:
        return {name: BHATT[name]}
    raise unknown_name("algorithm", name, [*GROUPS, *STANDARD, *BHATT])


def _call_factory(path: str) -> Any:
    # An installed command, unlike `python`, does not look in the current folder by itself.
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        factory = resolve_name(path)
        return factory() if callable(factory) else factory
    except Exception as error:
        raise UserError(
            f"Could not build {path!r}: {type(error).__name__}: {error}. Write module:factory, "
            "where the module is installed or in this folder and factory() returns an estimator."
        ) from error


def _algorithm(name: str, given: Any) -> Algorithm:
    estimator, grid = given if _is_pair(given) else (given, None)
    verbs = ("fit", "predict", "get_params", "set_params")
    if isinstance(estimator, type) or not all(hasattr(estimator, verb) for verb in verbs):
        raise UserError(
            f"The algorithm {name!r} must be a scikit-learn classifier, such as RidgeClassifier(), "
            f"or a pair of one and its grid, but is {estimator!r}."
        )
    if grid is not None or not isinstance(estimator, TableClassifier):
        picks_columns = any(isinstance(part, ColumnTransformer) for part in parts(estimator))
        estimator = Tuned(estimator, grid, encode=not picks_columns)
    try:
        estimator = clone(estimator)
        if isinstance(estimator, Tuned):
            _check_fits_the_task(estimator)
        pickled = cloudpickle.dumps(estimator)
    except Exception as error:
        raise UserError(f"The algorithm {name!r} cannot be used: {error}") from error
    modules = {"sklearn"}
    for part in parts(estimator):
        modules.add(type(part).__module__.partition(".")[0])
        modules.update(extra for extra in OPTIONAL_NAMES if isinstance(part, STANDARD[extra]))
    late_imports = tuple(modules.intersection(OPTIONAL_NAMES))
    return Algorithm(name, define(estimator), library_versions(modules), late_imports, pickled)


def _check_fits_the_task(tuned: Tuned) -> None:
    """Fail now, and not once in every pass."""
    if hasattr(tuned.estimator, "__sklearn_tags__") and is_regressor(tuned.estimator):
        raise TypeError("it is a regressor. Use its classifier instead.")
    for candidate in ParameterGrid(tuned.grid or {}):
        clone(tuned.estimator).set_params(**clone(candidate, safe=False))
