"""`metakb suggest sonar`, with no store, beside importing the three libraries that it needs."""

import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

COMMANDS = {
    "imports": [sys.executable, "-c", "import duckdb, numpy, pyarrow"],
    "suggest": [Path(sys.executable).with_name("metakb"), "suggest", "sonar"],
}

if __name__ == "__main__":
    times = {name: [] for name in COMMANDS}
    with TemporaryDirectory() as folder:
        for _ in range(11):
            for name, command in COMMANDS.items():
                started = perf_counter()
                subprocess.run(command, cwd=folder, check=True, capture_output=True)
                times[name].append(perf_counter() - started)
    imports, suggest = map(median, times.values())
    print(f"imports {imports:.3f} s, suggest {suggest:.3f} s: {suggest / imports:.2f} times")
