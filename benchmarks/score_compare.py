#!/usr/bin/env python3
"""Counts how often `compare` is right on a real device.

It tunes a kernel several times, in turns with a copy that launches more work items, which repeat the work of others.
Two tunings of the original should pass, and a tuning of the copy should be a regression.
"""

import argparse
import itertools
import json
import shutil
import statistics
import subprocess
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).parent.parent
SHAPES = [(64, 320, 256), (32, 320, 512), (32, 640, 384), (128, 320, 64), (96, 320, 192), (16, 960, 768)]


def write_family(folder: Path, columns: str) -> Path:
    """The example family, with a grid of so many columns that wraps around."""
    shutil.copytree(ROOT / "examples/family", folder, dirs_exist_ok=True)
    for name, old, new in (("strips.cl", "get_global_id(0)", "get_global_id(0) % n"),
                           ("manifest.json", '"global": ["n"', f'"global": ["{columns}"')):
        (folder / name).write_text((folder / name).read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    return folder


def summary(program: Path, pairs: Iterable[tuple[Path, ...]]) -> str:
    answers = [json.loads(subprocess.run([program, "compare", old, new, "--json"], capture_output=True).stdout)
               for old, new in pairs]
    regressions = sum(answer["regressions"] > 0 for answer in answers)
    ratio = statistics.median(answer["comparisons"][0]["ratio"] for answer in answers)
    return f"{regressions} of {len(answers)} are regressions; the median ratio is {ratio:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the tunings; those that it has are used again")
    parser.add_argument("--tunings", type=int, default=12, help="of each kernel")
    parser.add_argument("--more", type=int, default=10, metavar="PERCENT", help="work in the slower kernel")
    parser.add_argument("--scale", type=int, default=1, help="of m and n; more work takes longer only on a full device")
    parser.add_argument("--device", default="0")
    parser.add_argument("--program", type=Path, default=ROOT / "build/gemmsmith")
    arguments = parser.parse_args()
    program, folder = arguments.program, arguments.folder
    folder.mkdir(parents=True, exist_ok=True)
    rows = "".join(f"{m * arguments.scale},{n * arguments.scale},{k}\n" for m, n, k in SHAPES)
    (folder / "shapes.csv").write_text("m,n,k\n" + rows, encoding="utf-8")
    more = f"n * {100 + arguments.more} / 100"
    families = {"same": write_family(folder / "same", "n"), "slow": write_family(folder / "slow", more)}
    for turn, (kind, family) in itertools.product(range(arguments.tunings), families.items()):
        tuning = folder / f"1-{kind}-{turn}.db"
        if not tuning.exists():
            subprocess.run([program, "tune", "--shapes", folder / "shapes.csv", "--db", tuning, "--family", "strips",
                            "--family-dir", family, "--device", arguments.device, "--nearby-shapes", "0",
                            "--no-baseline", "--jobs", "1"], check=True, capture_output=True)
        subprocess.run([program, "merge", tuning, "--db", folder / f"3-{kind}-{turn // 3}.db"], check=True,
                       capture_output=True)
    for merged in (1, 3):
        same, slow = (sorted(folder.glob(f"{merged}-{kind}-*.db")) for kind in families)
        print(f"{merged} a side, the same kernel: {summary(program, itertools.permutations(same, 2))}")
        print(f"{merged} a side, the slower one:  {summary(program, itertools.product(same, slow))}")


if __name__ == "__main__":
    main()
