"""Classifiers that prepare their inputs and tune themselves, as scikit-learn estimators.

`STANDARD` and `THESIS` map the names used in studies to these classes.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from metakb.learners.standard import *  # noqa: F403


def __getattr__(name: str) -> Any:
    # On first use, so that reading `catalogue` does not load scikit-learn.
    if not (name[0].isupper() or name == "__all__"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    standard = import_module("metakb.learners.standard")
    globals().update({public: getattr(standard, public) for public in standard.__all__})
    return getattr(standard, name)
