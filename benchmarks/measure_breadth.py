#!/usr/bin/env python3
"""Times every data type on small and large shapes, with and without an epilogue, and prints a table in Markdown.

A type is held against the peer where that has it. Otherwise it is held against a limit: the longer of the times that
its weights and its arithmetic would take at the best rates of the run, and at least the run's shortest time, which
stands for a launch. The rate of arithmetic is that for A's width.
"""

import argparse
import json
import subprocess
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from summarise_speed import BITS, OURS

# The bytes of an element of A and C, and of B.
BYTES: dict[str, tuple[int, float]] = {
    "f32": (4, 4), "f16": (2, 2), "bf16": (2, 2), "f16_acc16": (2, 2), "qasymm8": (1, 1), "qasymm8_signed": (1, 1),
    "qsymm8": (1, 1), "qsymm8_per_channel": (1, 1), "u8s8_per_channel": (1, 1),
    **{f"f{8 * size}_{blocks}": (size, bits / 8) for size in (2, 4) for blocks, bits in BITS.items()}}
EPILOGUE = ["--bias", "--activation", "gelu", "--residual"]

Shape = dict[str, Any]


def flops(shape: Shape) -> float:
    return 2.0 * int(shape["m"] * shape["n"] * shape["k"] * shape["b"])


def weight_bytes(shape: Shape) -> float:
    """Only the weights are cold."""
    return float(BYTES[shape["dtype"]][1] * shape["n"] * shape["k"] * shape["b"])


def best_time(shape: Shape) -> float:
    return float(min(time for time in shape["time_us"].values() if time))


def bench(options: argparse.Namespace, dtype: str, *more: str) -> list[Shape]:
    """Empty if the device cannot run the type. A finished run is kept, so that the script can be started again."""
    kept: Path = options.folder / f"breadth-{dtype}{'-epilogue' if EPILOGUE[0] in more else ''}.json"
    if not kept.exists():
        model = options.folder / f"{dtype}.model.json"
        command = [options.program, "bench", "--shapes", options.shapes, "--dtype", dtype, "--json", *more,
                   *(["--model", model] if model.exists() else []),
                   *(["--device", options.device] if options.device else [])]
        kept.write_text(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout)
    shapes: list[Shape] = json.loads(kept.read_text() or "{}").get("shapes", [])
    return shapes if all(shape["time_us"][OURS] for shape in shapes) else []


def limit_us(shape: Shape, everything: list[Shape]) -> float:
    alike = [each for each in everything if BYTES[each["dtype"]][0] == BYTES[shape["dtype"]][0]]
    return max(weight_bytes(shape) / max(weight_bytes(each) / best_time(each) for each in everything),
               flops(shape) / max(flops(each) / best_time(each) for each in alike),
               min(map(best_time, everything)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the results; a DTYPE.model.json in it is used")
    parser.add_argument("shapes", help="a CSV file of shapes with a constant B")
    parser.add_argument("peer", choices=["cublas", "onednn"])
    parser.add_argument("--program", default=Path(__file__).parent.parent / "build/gemmsmith")
    parser.add_argument("--device")
    options = parser.parse_args()

    bare = {dtype: shapes for dtype in BYTES if (shapes := bench(options, dtype, "--against", options.peer))}
    everything = [shape for shapes in bare.values() for shape in shapes]
    middle = median(best_time(shape) for shape in bare["f32"])
    halves = [[place for place, shape in enumerate(bare["f32"]) if (best_time(shape) > middle) == is_large]
              for is_large in (False, True)]
    print(f"The small shapes take under {middle:.0f} us in f32.\n")
    print("| type | held against | small | large | with an epilogue, small | large |\n" + "| --- " * 6 + "|")
    for dtype, shapes in bare.items():
        is_integer = BYTES[dtype][0] == 1
        finished = bench(options, dtype, "--against", "none", *EPILOGUE, *(["--float-output"] if is_integer else []))
        has_peer = all(shape["time_us"].get(options.peer) for shape in shapes)
        theirs = [shape["time_us"][options.peer] if has_peer else limit_us(shape, everything) for shape in shapes]
        speeds = [geometric_mean(theirs[place] / run[place]["time_us"][OURS] for place in half)
                  for run in (shapes, finished) if run for half in halves]
        cells = [f"`{dtype}`", "the peer" if has_peer else "the limit", *(f"{speed:.2f}" for speed in speeds)]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
