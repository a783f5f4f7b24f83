#!/usr/bin/env python3
"""Measures how the time and memory of import, export, fit and query --db grow with the number of measurements."""

import argparse
import math
import random
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from speed_of_fit import BENCHMARKS, run

Cells = Iterator[tuple[int, int]]


def full_table(size: int) -> Cells:
    """200 configurations on every shape."""
    return ((i // 200, i % 200) for i in range(size))


def long_tuning(size: int) -> Cells:
    """500 shapes, and a new configuration for every five measurements. Most are tried once, and a few everywhere."""
    chance = random.Random(1)
    configs = size // 5
    return ((chance.randrange(500), i if i < configs else int(configs * chance.random() ** 4)) for i in range(size))


def many_shapes(size: int) -> Cells:
    """10 of 50 configurations on each shape."""
    return ((i // 10, (7 * (i // 10) + 5 * (i % 10)) % 50) for i in range(size))


def write_table(path: Path, cells: Cells) -> str:
    """Tiles on a device of 64 cores, with 3% of noise. Returns one of the shapes."""
    chance = random.Random(1)
    shapes: dict[int, list[int]] = {}
    kernels: dict[int, tuple[int, int, float]] = {}
    with path.open("w", encoding="utf-8") as file:
        print("m,n,k,config,time_us", file=file)
        for shape, config in cells:
            m, n, k = shapes.setdefault(shape, [round(2 ** chance.uniform(0, 14)) for _ in range(3)])
            rows, columns, flaw = kernels.setdefault(
                config, (2 ** chance.randint(3, 8), 2 ** chance.randint(3, 8), chance.uniform(1, 1.3)))
            waves = math.ceil(math.ceil(m / rows) * math.ceil(n / columns) / 64)
            time_us = waves * (k + 16) * (rows * columns + 24 * (rows + columns)) * flaw * chance.gauss(1, 0.03) / 1e5
            print(f"{m},{n},{k},tile rows={rows} columns={columns} variant={config},{time_us:.5g}", file=file)
    return f"{m}x{n}x{k}"


def measure(program: Path, kind: Callable[[int], Cells], size: int) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shape = write_table(folder / "table.csv", kind(size))
        commands: list[list[object]] = [["import", folder / "table.csv"], ["export"],
                                        ["fit", "--out", folder / "model.json"], ["query", "--shape", shape]]
        costs = [run(program, *command, "--db", folder / "timings.db") for command in commands]
    return f"| {kind.__name__} | {size:,} | " + " | ".join(f"{s:.1f} s, {mb:.0f} MB" for s, mb in costs) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100_000, 1_000_000])
    parser.add_argument("--program", type=Path, default=BENCHMARKS.parent / "build/gemmsmith")
    arguments = parser.parse_args()
    print("| data | measurements | import | export | fit | query --db |")
    for kind in (full_table, long_tuning, many_shapes):
        for size in arguments.sizes:
            print(measure(arguments.program, kind, size), flush=True)


if __name__ == "__main__":
    main()
