#!/usr/bin/env python3
"""Prints the figures in a folder that measure_speed.sh filled."""

import argparse
import csv
import json
from pathlib import Path
from statistics import geometric_mean
from typing import Any

OURS = "gemmsmith"
BITS = {"q4_0": 4.5, "q5_0": 5.5, "q8_0": 8.5, "q4_k": 4.5, "q6_k": 6.5625}  # for each weight


def name_of(shape: dict[str, Any]) -> str:
    return "x".join(str(shape[size]) for size in ("mnkb" if shape["b"] > 1 else "mnk"))


def print_speedups(title: str, speedups: dict[str, float]) -> None:
    losses = sorted((speedup, name) for name, speedup in speedups.items() if speedup < 0.95)
    print(f"  {title}: {geometric_mean(speedups.values()):.3f}x on {len(speedups)} shapes, "
          f"at worst {min(speedups.values()):.2f}x")
    if losses:
        print("    under 0.95x: " + ", ".join(f"{name} {speedup:.2f}" for speedup, name in losses))


def times_in(path: Path) -> dict[str, float]:
    with path.open(newline="") as file:
        return {name: float(time) for name, time in csv.reader(file)}


def print_bench(bench: dict[str, Any]) -> None:
    times: dict[str, dict[str, dict[str, float]]] = {}  # by data type, shape and library
    for shape in bench["shapes"]:
        name = " ".join([name_of(shape), *(part for part in ("bias", "residual") if shape.get(part))])
        times.setdefault(shape["dtype"], {})[name] = shape["time_us"]
    for dtype, shapes in times.items():
        print(f"  {dtype}: {geometric_mean(time[OURS] for time in shapes.values()):.2f} us a call")
        for peer, version in bench["versions"].items():
            if speedups := {name: time[peer] / time[OURS] for name, time in shapes.items() if time[peer]}:
                print_speedups(f"{dtype} over {peer} {version}", speedups)
        plain, _, blocks = dtype.partition("_")
        if blocks not in BITS:
            continue
        for peer in bench["versions"] if plain in times else ():
            print_speedups(f"{dtype} over {peer} in {plain}",
                           {name: times[plain][name][peer] / time[OURS] for name, time in shapes.items()})
        if blocks != "q4_0" and (q4_0 := times.get(plain + "_q4_0")):
            print_speedups(f"{dtype}, in bytes a second over Q4_0",
                           {name: q4_0[name][OURS] / time[OURS] * BITS[blocks] / BITS["q4_0"]
                            for name, time in shapes.items()})


def print_beside_arm(answers: list[dict[str, Any]]) -> None:
    """Each of our kernel types against the library's, with the fastest configuration of each on each shape."""
    best: dict[str, dict[str, float]] = {}  # by family and shape
    for answer in answers:
        best.setdefault(answer["family"], {}).setdefault(name_of(answer), answer["time_us"])
    for family, times in best.items():
        print(f"  {family}: " + ", ".join(f"{name} {time:.1f} us" for name, time in times.items()))
        if theirs := best.get("acl_" + family):
            print_speedups(f"over acl_{family}", {name: theirs[name] / time for name, time in times.items()})


def results_in(folder: Path, pattern: str) -> dict[str, Any]:
    """By file name. A step that was interrupted leaves an empty file."""
    return {path.name: json.loads(path.read_text()) for path in sorted(folder.glob(pattern)) if path.stat().st_size}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name, tuning in results_in(folder, "*.tune.json").items():
        print(f"{name}: {tuning['statuses']} in {tuning['seconds']:.0f} s, "
              f"{tuning['statuses']['ok'] / tuning['seconds']:.1f} verified a second")
    for name, bench in results_in(folder, "*.bench.json").items():
        print(f"{name}: {bench['device']}, driver {bench['driver']}")
        print_bench(bench)
    for name, theirs in results_in(folder, "*.pytorch.json").items():
        ours = json.loads((folder / name.replace(".pytorch.", ".bench.")).read_text())["shapes"]
        our_us = {name_of(shape): shape["time_us"][OURS] for shape in ours if shape["dtype"] == "f16_q4_0"}
        print(f"{name}: {theirs['device']}")
        print_speedups(f"over PyTorch {theirs['version']}",
                       {name_of(shape): shape["time_us"] / our_us[name_of(shape)] for shape in theirs["shapes"]})
    for path in sorted(folder.glob("*.preload.csv")):
        stock = times_in(folder / "stock.csv")
        print(f"{path.name}:")
        print_speedups("over CLBlast alone", {name: stock[name] / time for name, time in times_in(path).items()})
    for name, answers in results_in(folder, "*.query.json").items():
        print(f"{name}: {answers[0]['device']}")
        print_beside_arm(answers)


if __name__ == "__main__":
    main()
