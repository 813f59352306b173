"""The wall-clock time of a whole `metakb benchmark` process, with one worker and with two.

    python benchmarks/workers.py ../shared/corpus/{sonar,diabetes,vehicle,vote}.parquet

Arguments go to `metakb benchmark`. Fails unless both runs give the same errors.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

METAKB = Path(sys.executable).with_name("metakb")


def run(jobs: int) -> tuple[float, list[float]]:
    with TemporaryDirectory() as folder:
        metakb = [str(METAKB), "--db", str(Path(folder, "kb.duckdb"))]
        subprocess.run([*metakb, "init", "--empty"], check=True, capture_output=True)
        options = ["--target", "class", "--jobs", str(jobs), "--format", "json"]
        started = perf_counter()
        printed = subprocess.check_output([*metakb, "benchmark", *options, *sys.argv[1:]])
        seconds = perf_counter() - started
    return seconds, [round(row["error"], 12) for row in json.loads(printed)]


if __name__ == "__main__":
    (one, errors), (two, same_errors) = run(1), run(2)
    if errors != same_errors:
        raise SystemExit("The errors depend on the number of workers.")
    print(f"one worker {one:.1f} s, two workers {two:.1f} s: {one / two:.2f} times as fast")
