#!/usr/bin/env python3
"""Counts how often `compare` is right on a real device.

It tunes the example family several times, in turns with a copy whose kernel does more work. Two tunings of
the original should pass, and a tuning of the copy should be a regression.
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
FAMILY = ROOT / "docs/example_family"
SHAPES = "m,n,k\n64,256,256\n128,128,512\n32,512,384\n256,64,256\n96,192,320\n16,768,768\n"

# The sums can never be 1e38, but the compiler does not know that.
STORE = "  for (int r = 0; r < ROWS; ++r) c["
WASTE = """  float waste[ROWS] = {0};
  for (size_t i = 0; i < k * EXTRA / 100; ++i) {
    for (int r = 0; r < ROWS; ++r) waste[r] += a[(row + r) * k + i] * b[(k - 1 - i) * n + column];
  }
  for (int r = 0; r < ROWS; ++r) sums[r] += waste[r] == 1e38f;
"""


def slower_copy(folder: Path, extra: int) -> Path:
    shutil.copytree(FAMILY, folder, dirs_exist_ok=True)
    source = folder / "strips.cl"
    waste = WASTE.replace("EXTRA", str(extra))
    source.write_text(source.read_text(encoding="utf-8").replace(STORE, waste + STORE), encoding="utf-8")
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
    parser.add_argument("--extra", type=int, default=18, metavar="PERCENT", help="of K, for the copy to go over again")
    parser.add_argument("--device", default="0")
    parser.add_argument("--program", type=Path, default=ROOT / "build/gemmsmith")
    arguments = parser.parse_args()
    program, folder = arguments.program, arguments.folder
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "shapes.csv").write_text(SHAPES, encoding="utf-8")
    families = {"same": FAMILY, "slow": slower_copy(folder / "slower", arguments.extra)}
    for turn, (kind, family) in itertools.product(range(arguments.tunings), families.items()):
        tuning = folder / f"1-{kind}-{turn}.db"
        if not tuning.exists():
            subprocess.run([program, "tune", "--shapes", folder / "shapes.csv", "--db", tuning, "--family", "strips",
                            "--family-dir", family, "--device", arguments.device], check=True, capture_output=True)
        subprocess.run([program, "merge", tuning, "--db", folder / f"3-{kind}-{turn // 3}.db"], check=True,
                       capture_output=True)
    for merged in (1, 3):
        same, slow = (sorted(folder.glob(f"{merged}-{kind}-*.db")) for kind in families)
        print(f"{merged} a side, the same kernel: {summary(program, itertools.permutations(same, 2))}")
        print(f"{merged} a side, the slower one:  {summary(program, itertools.product(same, slow))}")


if __name__ == "__main__":
    main()
