"""`metakb.characterise` beside pymfe 0.4.4, and its extra memory.

    pip install pymfe==0.4.4
    python benchmarks/characterise.py

Our 95 values stand against pymfe's 17 comparable measures. Both libraries get the same table, with
text in its nominal columns, and one thread. The fastest of three runs counts.
"""

import tracemalloc
import warnings
from functools import partial
from timeit import repeat

import inputs
import pandas as pd
import peers
import pyarrow as pa
from threadpoolctl import threadpool_limits

import metakb
from metakb.cli.output import print_rows

SIZES = [(1_000, 20), (10_000, 50), (100_000, 50)]
# Arrow frees a buffer through the pool that made it, so each pool must outlive its buffers.
POOLS: list[pa.MemoryPool] = []


def extra_memory(frame: pd.DataFrame) -> float:
    """The peaks of Python's (with numpy's) and of Arrow's allocations, over the table's size."""
    usual = pa.default_memory_pool()
    POOLS.append(counted := pa.proxy_memory_pool(usual))
    pa.set_memory_pool(counted)
    tracemalloc.start()
    metakb.characterise(frame, target="class")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    pa.set_memory_pool(usual)
    return float((peak + counted.max_memory()) / frame.memory_usage(deep=True).sum())


def side_by_side(rows: int, columns: int) -> dict[str, object]:
    frame = inputs.table(rows, columns)
    jobs = partial(metakb.characterise, frame, target="class"), peers.pymfe(frame)
    ours, theirs = (min(repeat(job, number=1, repeat=3)) for job in jobs)
    return {
        "table": f"{rows:,} × {columns}",
        "metakb_seconds": round(ours, 4),
        "pymfe_seconds": round(theirs, 2),
        "times_faster": round(theirs / ours, 1),
        "extra_memory": round(extra_memory(frame), 2),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    metakb.characterise(inputs.table(100, 10), target="class")
    with threadpool_limits(1):
        print_rows([side_by_side(*size) for size in SIZES], "table")
