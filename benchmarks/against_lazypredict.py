"""Whole processes on the same CSV: `metakb suggest` beside lazypredict's comparison.

    python benchmarks/against_lazypredict.py PEER_PYTHON [ROWSxCOLUMNS ...]

PEER_PYTHON is an interpreter with lazypredict installed. Each side's best run counts.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import pandas as pd
from sklearn.datasets import make_classification

PEERS = Path(__file__).with_name("peers.py").absolute()
ENOUGH_SECONDS = 10


def best_seconds(command, folder):
    times = []
    while len(times) < 3 and sum(times) < ENOUGH_SECONDS:
        started = perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        times.append(perf_counter() - started)
    return min(times)


if __name__ == "__main__":
    peer_python, *shapes = sys.argv[1:]
    metakb = Path(sys.executable).with_name("metakb")
    for shape in shapes or ["1000x20", "20000x50"]:
        rows, columns = map(int, shape.split("x"))
        inputs, labels = make_classification(
            rows, columns, n_informative=columns // 2, random_state=0
        )
        with TemporaryDirectory() as folder:
            frame = pd.DataFrame(inputs.round(4)).add_prefix("x").assign(**{"class": labels})
            frame.to_csv(Path(folder, "table.csv"), index=False)
            ours = best_seconds([metakb, "suggest", "table.csv", "--target", "class"], folder)
            theirs = best_seconds(
                [Path(peer_python).absolute(), PEERS, "lazypredict", "table.csv"], folder
            )
        print(
            f"{shape}: metakb {ours:.2f} s, lazypredict {theirs:.1f} s, {theirs / ours:.1f} times"
        )
