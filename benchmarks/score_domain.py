#!/usr/bin/env python3
"""Scores selectors that are fitted on the first rows of a wide timing table, on all rows after the 300th.

The rows must be in random order, with the shape in the first five columns: m, n, k, b and rhs_constant. The score is
best time over chosen time, in percent. Options after `--` go to `fit`.
"""

import argparse
import csv
import json
import statistics
import sys
import tempfile
from pathlib import Path

from score_tables import Row, Settings, csv_files, gemmsmith, share_of_best, write_table

FIRST_UNSEEN = 300


def score(settings: Settings, rows: list[Row], count: int, timings: list[object], fit_options: list[str]) -> str:
    """`timings` are the options of `import`, of which the first two give the data type."""
    columns, unseen = list(rows[0]), rows[FIRST_UNSEEN:]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        database, model = folder / "timings.db", folder / "model.json"
        seen = write_table(folder / "seen.csv", columns, rows[:count])
        gemmsmith(settings, "import", seen, "--db", database, *timings)
        gemmsmith(settings, "fit", "--db", database, "--out", model, *fit_options)
        shapes = write_table(folder / "unseen.csv", columns[:5], unseen)
        answers = json.loads(gemmsmith(settings, "query", "--model", model, "--shapes", shapes, "--json", *timings[:2]))
    shares = [share_of_best(row, columns[5:], answer["config"]) for row, answer in zip(unseen, answers)]
    fifth = statistics.quantiles(shares, n=20, method="inclusive")[0]
    return f"{count:>7}{statistics.geometric_mean(shares):>9.2f}{fifth:>16.1f}{min(shares):>7.1f}"


def main() -> None:
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path, help="CSV files, or folders of them")
    parser.add_argument("--dtype", default="f32")
    parser.add_argument("--compute-units", type=int, default=132)
    parser.add_argument("--skip", type=int, default=0, metavar="N", help="move the first N rows to the end")
    parser.add_argument("--program", type=Path, default=Path(__file__).parent.parent / "build/gemmsmith")
    arguments = parser.parse_args(words[:end])
    settings = Settings(arguments.program, None, 1, None)
    timings = ["--dtype", arguments.dtype, "--compute-units", arguments.compute_units]
    print(f"{'table':<16}{'shapes':>7}{'geomean':>9}{'5th percentile':>16}{'worst':>7}")
    for path in csv_files(arguments.tables):
        with path.open(newline="", encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        rows = rows[arguments.skip:] + rows[:arguments.skip]
        for count in (100, FIRST_UNSEEN):
            print(f"{path.stem:<16}{score(settings, rows, count, timings, words[end + 1:])}", flush=True)


if __name__ == "__main__":
    main()
