#!/usr/bin/env python3
"""Compares a sharded tuning with an unsharded one of as many measurements, on replayed wide timing tables.

Each table's shapes are all tuned. The score is best time over chosen time, in percent, as a geometric mean.
"""

import argparse
import csv
import json
import statistics
import tempfile
from pathlib import Path

from score_tables import SHAPE_COLUMNS, Settings, csv_files, gemmsmith, share_of_best


def tuned_score(settings: Settings, path: Path, shards: int, most_shards: int) -> float:
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    configs = [name for name in rows[0] if name not in (*SHAPE_COLUMNS, "fold")]
    total = int((settings.cells or 100) / 100 * len(rows) * len(configs)) // most_shards * most_shards
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for shard in range(shards):
            gemmsmith(settings, "tune", "--replay", path, "--db", folder / f"shard{shard}.db", "--seed", settings.seed,
                      "--shard", f"{shard}/{shards}", "--max-measurements", total // shards)
        gemmsmith(settings, "merge", *folder.glob("shard*.db"), "--db", folder / "all.db")
        gemmsmith(settings, "fit", "--db", folder / "all.db", "--out", folder / "model.json")
        answers = json.loads(gemmsmith(settings, "query", "--model", folder / "model.json", "--shapes", path, "--json"))
    return statistics.geometric_mean(share_of_best(row, configs, each["config"]) for row, each in zip(rows, answers))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path, help="CSV files, or folders of them")
    parser.add_argument("--shards", type=int, default=4)
    parser.add_argument("--cells", type=float, default=10, metavar="PERCENT", help="the total of measurements")
    parser.add_argument("--seeds", type=int, default=3, help="how many searches to average")
    parser.add_argument("--program", type=Path, default=Path(__file__).parent.parent / "build/gemmsmith")
    arguments = parser.parse_args()
    runs = [Settings(arguments.program, arguments.cells, seed + 1, None) for seed in range(arguments.seeds)]
    print(f"{'table':<16}{'unsharded':>10}{'sharded':>10}  difference by seed")
    for path in csv_files(arguments.tables):
        whole, sharded = ([tuned_score(run, path, shards, arguments.shards) for run in runs]
                          for shards in (1, arguments.shards))
        differences = " ".join(f"{after - before:+.2f}" for before, after in zip(whole, sharded))
        print(f"{path.stem:<16}{statistics.mean(whole):>10.2f}{statistics.mean(sharded):>10.2f}  {differences}",
              flush=True)


if __name__ == "__main__":
    main()
