"""The program that a `Worker` runs: trials come in on stdin, and results go out on stdout."""

from __future__ import annotations

import faulthandler
import gc
import json
import os
import pickle
import random
import signal
import sys
import traceback
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from time import monotonic
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from metakb.benchmark.definitions import define
from metakb.benchmark.measure import measure
from metakb.benchmark.protocols import PROTOCOLS
from metakb.benchmark.tasks import Failure, Measurement, Trial
from metakb.dataset import Dataset
from metakb.learners import KNN

_SECONDS_OF_GRACE = 30
_LONGEST_ALARM = 10**7
_LONGEST_REASON = 500


def serve() -> None:
    requests, replies = _take_standard_streams()
    inbox: SimpleQueue[tuple[list[str], Dataset | None, Trial]] = SimpleQueue()
    Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    # When memory runs out, Linux should end this process and not the one that keeps the results.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")

    def reply(message: object) -> None:
        pickle.dump(message, replies)
        replies.flush()

    _warm_up()
    dataset = None
    while True:
        sys.path[:], sent, trial = inbox.get()
        dataset = dataset if sent is None else sent
        assert dataset is not None
        estimator = pickle.loads(trial.algorithm.pickled)
        for module in trial.algorithm.modules:
            import_module(module)
        reply("started")
        # Should the parent be gone, this ends even a learner that never releases the GIL.
        last_resort = min(trial.timeout + _SECONDS_OF_GRACE, _LONGEST_ALARM)
        faulthandler.dump_traceback_later(last_resort, exit=True)
        result = _attempt(dataset, estimator, trial)
        faulthandler.cancel_dump_traceback_later()
        reply(result)


def _take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Keep the pipes for ourselves, so that a learner that prints or reads cannot garble them."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def _listen(requests: BinaryIO, inbox: SimpleQueue[Any]) -> None:
    """The pipe closes when the parent ends, however it ends, and then so does this process."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    except Exception:
        traceback.print_exc()
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


def _warm_up() -> None:
    """Pay for the libraries' first calls now, so that no learner's time includes them."""
    frame = pd.DataFrame({"x": np.arange(20.0), "kind": [*"ab"] * 10, "class": [*"abcd"] * 5})
    table = Dataset(frame.astype({"kind": "category", "class": "category"}), "class")
    measure(table, KNN(), PROTOCOLS["standard"], 0, 1)
    # Nor should it include the garbage collector's walks through all that has been imported.
    gc.freeze()
    gc.enable()


def _attempt(dataset: Dataset, estimator: Any, trial: Trial) -> Measurement | Failure:
    # An estimator that draws from the global generators must not depend on what ran before it.
    random.seed(f"{trial.seed} {trial.pass_number}")
    np.random.seed(random.getrandbits(32))
    started = monotonic()
    try:
        protocol = PROTOCOLS[trial.protocol]
        measured = measure(dataset, estimator, protocol, trial.seed, trial.pass_number)
    except (Exception, SystemExit) as error:
        out_of_memory = isinstance(error, MemoryError)
        seconds = monotonic() - started
        return Failure("memout" if out_of_memory else "failed", _explain(error), seconds)
    plain = json.loads(json.dumps(measured.parameters, default=_plain))
    return replace(measured, parameters=plain)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else define(value)


def _explain(error: BaseException) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    message = " ".join(f"{type(error).__name__}: {error}".split())[:_LONGEST_REASON]
    return f"{message} ({Path(place.filename).name}:{place.lineno})"
