"""The unit of work, and what comes of it. Importing this loads no numeric library."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from metakb.benchmark.algorithms import Algorithm
    from metakb.dataset import Dataset

DEFAULT_TIMEOUT = 600.0

Status: TypeAlias = Literal["failed", "timeout", "memout", "crashed"]


@dataclass(frozen=True)
class Trial:
    """One algorithm in one pass. `timeout` is in wall-clock seconds, and may be infinite."""

    algorithm: Algorithm
    protocol: str
    seed: int
    pass_number: int
    timeout: float = DEFAULT_TIMEOUT


@dataclass(frozen=True)
class Measurement:
    """Times are CPU seconds. The balanced error averages over the classes in the test rows."""

    error: float
    balanced_error: float
    tune_seconds: float
    fit_seconds: float
    predict_seconds: float
    parameters: dict[str, Any]

    @property
    def seconds(self) -> float:
        return self.tune_seconds + self.fit_seconds + self.predict_seconds


@dataclass(frozen=True)
class Failure:
    """Why there is no measurement, and the wall-clock `seconds` spent finding out."""

    status: Status
    reason: str
    seconds: float


@dataclass(frozen=True)
class Outcome:
    dataset: Dataset
    trial: Trial
    result: Measurement | Failure
