#!/usr/bin/env python3
"""Measures the time and memory of `fit`, and the time of one `select` in the header that results.

It takes the tables that are given, and a made-up one whose size can be set.
"""

import argparse
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from score_tables import csv_files

BENCHMARKS = Path(__file__).parent


def write_made_up_table(path: Path, shapes: int, configs: int) -> Path:
    """Tiles on a device of 64 cores, with 3% of noise: padding, waves and the split of K decide."""
    chance = random.Random(1)
    kernels = [(2 ** chance.randint(3, 8), 2 ** chance.randint(3, 8), 2 ** chance.randint(0, 4), chance.uniform(1, 1.3))
               for _ in range(configs)]
    with path.open("w", encoding="utf-8") as file:
        print("m,n,k,b", *(f"kernel_{i}" for i in range(configs)), sep=",", file=file)
        for _ in range(shapes):
            m, n, k = (round(2 ** chance.uniform(0, 14)) for _ in range(3))
            times = (math.ceil(math.ceil(m / rows) * math.ceil(n / columns) * split / 64) * (k / split + 16 * split)
                     * (rows * columns + 24 * (rows + columns)) * flaw * chance.gauss(1, 0.03) / 1e8
                     for rows, columns, split, flaw in kernels)
            print(m, n, k, 1, *(f"{each:.5g}" for each in times), sep=",", file=file)
    return path


def run(*command: object) -> tuple[float, float]:
    """Returns the seconds that it took, and its peak memory in MB."""
    start = time.perf_counter()
    with subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def measure(program: Path, table: Path) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(program, "import", table, "--db", folder / "timings.db", "--device", "device")
        seconds, megabytes = run(program, "fit", "--db", folder / "timings.db", "--out", folder / "model.json")
        run(program, "generate", "--model", folder / "model.json", "--out", folder / "selector.hpp")
        timer = folder / "time_select"
        run(os.environ.get("CXX", "c++"), "-O2", "-I", folder, BENCHMARKS / "time_select.cpp", "-o", timer)
        shapes = subprocess.check_output([program, "shapes", table], stderr=subprocess.DEVNULL)  # it warns of the times
        (folder / "shapes.csv").write_bytes(shapes)
        in_order, at_random = map(float, subprocess.check_output([timer, folder / "shapes.csv"]).split())
    return f"{table.stem:<24}{seconds:>7.1f}{megabytes:>8.0f}{in_order:>22.1f}{at_random:>19.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=Path, help="CSV files, or folders of them")
    parser.add_argument("--shapes", type=int, default=5000, help="of the made-up table")
    parser.add_argument("--configs", type=int, default=1000, help="of the made-up table")
    parser.add_argument("--program", type=Path, default=BENCHMARKS.parent / "build/gemmsmith")
    arguments = parser.parse_args()
    print(f"{'table':<24}{'fit s':>7}{'fit MB':>8}{'select ns, in order':>22}{'in random order':>19}")
    for table in csv_files(arguments.tables):
        print(measure(arguments.program, table), flush=True)
    with tempfile.TemporaryDirectory() as name:
        path = Path(name) / f"made_up_{arguments.shapes}x{arguments.configs}.csv"
        print(measure(arguments.program, write_made_up_table(path, arguments.shapes, arguments.configs)))


if __name__ == "__main__":
    main()
