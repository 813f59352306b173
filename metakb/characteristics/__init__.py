"""Named values that describe a dataset, gathered in lists such as `kalousis` and `bhatt`."""

from metakb.characteristics.definition import Characteristic, histogram, scalar
from metakb.characteristics.registry import (
    compute,
    compute_lists,
    descriptions,
    list_names,
    members,
    register,
)
from metakb.characteristics.summary import Summary

__all__ = [
    "Characteristic",
    "Summary",
    "compute",
    "compute_lists",
    "descriptions",
    "histogram",
    "list_names",
    "members",
    "register",
    "scalar",
]
