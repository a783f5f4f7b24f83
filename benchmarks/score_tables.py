#!/usr/bin/env python3
"""Scores gemmsmith's selectors on wide timing tables that have a `fold` column.

For each fold, a selector is fitted on the other folds and chooses for the shapes of that one. The
score is best time over chosen time, in percent, across all shapes. Only the command line is used,
and it is given nothing but the training rows.
"""

import argparse
import csv
import json
import math
import random
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

SHAPE_COLUMNS = ["m", "n", "k", "b"]
Row = dict[str, str]


@dataclass
class Settings:
    program: Path
    cells: float | None
    seed: int
    shuffle: int | None


def gemmsmith(settings: Settings, *arguments: object) -> str:
    command = [str(part) for part in (settings.program, *arguments)]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        sys.exit(f"{' '.join(command)}\n{finished.stderr}")
    return finished.stdout


def csv_files(paths: list[Path]) -> list[Path]:
    return [file for path in paths for file in (sorted(path.glob("*.csv")) if path.is_dir() else [path])]


def write_table(path: Path, columns: list[str], rows: list[Row]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    return path


def choices(settings: Settings, configs: list[str], training: list[Row], test: list[Row]) -> list[str]:
    """The configuration for each test row, from a selector that knows only the training rows."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        database, model = folder / "timings.db", folder / "model.json"
        table = write_table(folder / "training.csv", SHAPE_COLUMNS + configs, training)
        if settings.cells is None:
            gemmsmith(settings, "import", table, "--db", database)
        else:
            budget = int(settings.cells / 100 * len(training) * len(configs))
            gemmsmith(settings, "tune", "--replay", table, "--db", database,
                      "--max-measurements", budget, "--seed", settings.seed)
        gemmsmith(settings, "fit", "--db", database, "--out", model)
        shapes = write_table(folder / "test.csv", SHAPE_COLUMNS, test)
        answers = json.loads(gemmsmith(settings, "query", "--model", model, "--shapes", shapes, "--json"))
        return [answer["config"] for answer in answers]


def share_of_best(row: Row, configs: list[str], chosen: str) -> float:
    """A choice without a valid time counts as the row's slowest."""
    times = {name: float(row[name]) for name in configs if row[name] and 0 < float(row[name]) < math.inf}
    return 100 * min(times.values()) / times.get(chosen, max(times.values()))


def score(settings: Settings, path: Path) -> str:
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    if not rows or not {*SHAPE_COLUMNS, "fold"} <= rows[0].keys():
        sys.exit(f"{path}: expected rows under the columns m, n, k, b and fold")
    configs = [name for name in rows[0] if name not in (*SHAPE_COLUMNS, "fold")]
    if settings.shuffle is not None:
        folds = [row["fold"] for row in rows]
        random.Random(settings.shuffle).shuffle(folds)
        rows = [{**row, "fold": fold} for row, fold in zip(rows, folds)]
    shares = []
    for fold in sorted({row["fold"] for row in rows}):
        test = [row for row in rows if row["fold"] == fold]
        chosen = choices(settings, configs, [row for row in rows if row["fold"] != fold], test)
        shares += [share_of_best(row, configs, config) for row, config in zip(test, chosen)]
    mean = statistics.geometric_mean(shares)
    fifth = statistics.quantiles(shares, n=20, method="inclusive")[0]
    return f"{path.stem:<16}{len(rows):>7}{len(configs):>9}{mean:>9.2f}{fifth:>16.1f}{min(shares):>7.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path, help="CSV files, or folders of them")
    parser.add_argument("--cells", type=float, metavar="PERCENT",
                        help="let `tune --replay` measure only this share of the training cells")
    parser.add_argument("--seed", type=int, default=1, help="of that search")
    parser.add_argument("--shuffle", type=int, metavar="SEED", help="deal the shapes into the folds anew")
    parser.add_argument("--program", type=Path, default=Path(__file__).parent.parent / "build/gemmsmith")
    arguments = parser.parse_args()
    settings = Settings(arguments.program, arguments.cells, arguments.seed, arguments.shuffle)
    paths = csv_files(arguments.tables)
    if not paths:
        sys.exit("there is no CSV file to score")
    print(f"{'table':<16}{'shapes':>7}{'configs':>9}{'geomean':>9}{'5th percentile':>16}{'worst':>7}")
    for path in paths:
        print(score(settings, path), flush=True)


if __name__ == "__main__":
    main()
