#!/usr/bin/env python3
"""Says how well two tunings of one workload agree on the cells that both have timed."""

import argparse
import csv
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

CELL = ["dtype", "m", "n", "k", "b", "trans_a", "trans_b", "rhs_constant", "bias", "activation", "residual",
        "float_output", "gate", "config", "clock", "cache"]
SHORT_US = 10


def cell_times(program: Path, database: Path) -> dict[tuple[str, ...], float]:
    table = subprocess.run([program, "export", "--db", database], check=True, capture_output=True, text=True).stdout
    times = defaultdict(list)
    for row in csv.DictReader(table.splitlines(keepends=True)):
        if row["status"] == "ok":
            times[tuple(row[column] for column in CELL)].append(float(row["time_us"]))
    return {cell: statistics.median(each) for cell, each in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("databases", nargs=2, type=Path)
    parser.add_argument("--program", type=Path, default=Path(__file__).parent.parent / "build/gemmsmith")
    arguments = parser.parse_args()
    first, second = (cell_times(arguments.program, database) for database in arguments.databases)
    pairs = [sorted((first[cell], second[cell])) for cell in first.keys() & second.keys()]
    for name, some in ("all", pairs), (f"under {SHORT_US} us", [pair for pair in pairs if pair[0] < SHORT_US]):
        gaps = sorted(100 * (slower / faster - 1) for faster, slower in some)
        if gaps:
            print(f"{name}: {len(gaps)} common cells; half agree within {gaps[len(gaps) // 2]:.1f}%, "
                  f"and nine in ten within {gaps[len(gaps) * 9 // 10]:.1f}%")


if __name__ == "__main__":
    main()
