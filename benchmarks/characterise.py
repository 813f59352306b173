"""`metakb.characterise` beside pymfe 0.4.4, and alone on awkward shapes.

    pip install pymfe==0.4.4
    python benchmarks/characterise.py pymfe
    python benchmarks/characterise.py shapes

Both libraries get the same table, with text in its nominal columns, and one thread.
"""

import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from timeit import repeat
from typing import Any

import click
import numpy as np
import pandas as pd
import pyarrow as pa
from threadpoolctl import threadpool_limits

import metakb
from metakb.cli.output import print_rows

PYMFE_MEASURES = [
    *("nr_inst", "nr_attr", "nr_class", "nr_num", "nr_cat", "skewness", "kurtosis", "cor"),
    *("can_cor", "sd_ratio", "attr_ent", "class_ent", "mut_inf", "attr_conc", "class_conc"),
    *("eq_num_attr", "ns_ratio"),
]
SIZES = [(1_000, 20), (10_000, 50), (100_000, 50)]
SHAPES: dict[str, dict[str, Any]] = {
    "1,000,000 × 50": {"rows": 1_000_000, "inputs": 50},
    "500 × 5,000": {"rows": 500, "inputs": 5_000},
    "20,000 × 200, all nominal": {"rows": 20_000, "inputs": 200, "nominal_share": 1},
    "100,000 × 50, one input of 5,000 categories": {"most_categories": 5_000},
    "100,000 × 50, 100 classes": {"classes": 100},
    "100,000 × 50, 30% missing": {"missing": 0.3},
}


def table(
    rows: int = 100_000,
    inputs: int = 50,
    nominal_share: float = 0.2,
    classes: int = 3,
    most_categories: int = 5,
    missing: float = 0,
) -> pd.DataFrame:
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=rows)
    names = pd.array([f"v{code}" for code in range(max(most_categories, classes))], dtype="str")
    columns = {}
    for position in range(inputs):
        if position < inputs * nominal_share:
            categories = 5 if position else most_categories
            cells = pd.Series(names.take(random.integers(categories, size=rows)))
        else:
            cells = pd.Series(random.normal(size=rows) + random.normal(size=classes)[labels])
        columns[f"x{position}"] = cells.mask(random.random(rows) < missing) if missing else cells
    return pd.DataFrame(columns | {"class": names.take(labels)})


def fastest(job: Callable[[], object], times: int) -> float:
    return min(repeat(job, number=1, repeat=times))


def extra_memory(frame: pd.DataFrame) -> float:
    """The peaks of Python's (with numpy's) and of Arrow's allocations, over the table's size."""
    usual = pa.default_memory_pool()
    counted = pa.proxy_memory_pool(usual)
    pa.set_memory_pool(counted)
    tracemalloc.start()
    metakb.characterise(frame, target="class")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    pa.set_memory_pool(usual)
    POOLS.append(counted)
    return float((peak + counted.max_memory()) / frame.memory_usage(deep=True).sum())


# Arrow frees a buffer through the pool that made it, so each pool must outlive its buffers.
POOLS: list[pa.MemoryPool] = []


def with_pymfe(cells: np.ndarray, labels: np.ndarray, nominal: list[int]) -> None:
    from pymfe.mfe import MFE

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        MFE(features=PYMFE_MEASURES).fit(
            cells, labels, transform_cat=None, cat_cols=nominal
        ).extract()


@click.group(help=__doc__)
def main() -> None:
    metakb.characterise(table(100, 10), target="class")
    threadpool_limits(1)


@main.command()
def pymfe() -> None:
    """Our 95 values against pymfe's 17 comparable measures; the fastest of several runs each."""
    results = []
    for rows, inputs in SIZES:
        frame = table(rows, inputs)
        cells, labels = frame.drop(columns="class").to_numpy(), frame["class"].to_numpy()
        theirs = fastest(partial(with_pymfe, cells, labels, list(range(inputs // 5))), times=3)
        ours = fastest(partial(metakb.characterise, frame, target="class"), times=3)
        results.append(
            {
                "table": f"{rows:,} × {inputs}",
                "metakb_seconds": round(ours, 4),
                "pymfe_seconds": round(theirs, 2),
                "times_faster": round(theirs / ours, 1),
                "extra_memory": round(extra_memory(frame), 2),
            }
        )
    print_rows(results, "table")


@main.command()
def shapes() -> None:
    """Seconds, and extra memory as a multiple of the table's."""
    results = []
    for label, shape in SHAPES.items():
        frame = table(**shape)
        seconds = fastest(partial(metakb.characterise, frame, target="class"), times=1)
        memory = round(extra_memory(frame), 2)
        results.append({"table": label, "seconds": round(seconds, 2), "extra_memory": memory})
    print_rows(results, "table")


if __name__ == "__main__":
    main()
