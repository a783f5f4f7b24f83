#!/usr/bin/env python3
"""Runs clang-tidy on the C++ that CMake builds. With --alone, it checks instead that each file compiles alone.

Nearly all of a file's time goes to the libraries' headers. So clang-tidy gets several folders joined into one file,
and the files that are compiled alone get the standard headers precompiled.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build/lint"
COMPILER = ["clang++-16", "-std=c++20"]
COMMON_HEADERS = """algorithm array chrono cmath filesystem fstream functional future iostream map memory mutex numeric
                    optional random regex set span sstream string thread unordered_map variant vector fmt/format.h"""
# Names must differ among the files of a batch, even in unnamed namespaces. The first folder gives the settings.
BATCHES = [["database", "workloads", "acl", "worker", "tuner"],
           ["support", "core", "kernels", "heuristics", "runtime", "codegen", "report"],
           ["tests"], ["cli"]]
PROGRAMS = ["benchmarks", "scripts", "tests"]  # each of their files that has a main is checked by itself


def faults_of(command: list[str | Path]) -> str:
    finished = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return "" if finished.returncode == 0 else finished.stdout or f"{command[0]} exited with {finished.returncode}\n"


def flags_by_source() -> dict[Path, list[str]]:
    subprocess.run(["cmake", "-S", ROOT, "-B", BUILD, "-G", "Ninja"], check=True, stdout=subprocess.DEVNULL)
    entries = json.loads((BUILD / "compile_commands.json").read_text(encoding="utf-8"))
    flags = {Path(entry["file"]): shlex.split(entry["command"].replace("-isystem ", "-isystem")) for entry in entries}
    return {source: [word for word in words if word.startswith(("-D", "-I", "-isystem", "-W", "-std"))]
            for source, words in flags.items() if BUILD not in source.parents}


def tidy(name: str, sources: dict[Path, list[str]]) -> str:
    """The files are joined and not included, since the path analyser and some checks look at the main file only."""
    lines = [(source, number, line) for source in sources
             for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1)]
    joined = BUILD / name / "joined.cpp"
    joined.parent.mkdir(parents=True, exist_ok=True)
    joined.write_text("".join(line + "\n" for _, _, line in lines), encoding="utf-8")
    flags = dict.fromkeys(flag for own in sources.values() for flag in own)
    faults = faults_of(["clang-tidy-16", "--quiet", joined, "--", *flags])
    return re.sub(re.escape(str(joined)) + r":(\d+)", lambda at: "{}:{}".format(*lines[int(at[1]) - 1]), faults)


def precompile() -> Path:
    header = BUILD / "common.hpp"
    header.write_text("".join(f"#include <{name}>\n" for name in COMMON_HEADERS.split()), encoding="utf-8")
    subprocess.run([*COMPILER, "-fpch-instantiate-templates", header, "-o", header.with_suffix(".pch")], check=True)
    return header.with_suffix(".pch")


def folder_of(source: Path) -> str:
    return source.relative_to(ROOT).parts[0]


def is_program(source: Path) -> bool:
    may_be = folder_of(source) in PROGRAMS and not source.stem.endswith("_test")
    return may_be and "\nint main(" in source.read_text(encoding="utf-8")


def tidy_jobs(sources: dict[Path, list[str]]) -> list[Callable[[], str]]:
    if forgotten := set(map(folder_of, sources)).difference(*BATCHES, PROGRAMS, ["examples"]):
        sys.exit(f"tidy.py: no batch has {', '.join(forgotten)}")
    for settings in ROOT.glob("*/.clang-tidy"):  # the joined files lie in the build folder
        (BUILD / settings.relative_to(ROOT)).write_bytes(settings.read_bytes())
    programs = {source: flags for source, flags in sources.items() if is_program(source)}
    parts = {source: flags for source, flags in sources.items() if source not in programs}
    batches = {batch[0]: {source: flags for source, flags in parts.items() if folder_of(source) in batch}
               for batch in BATCHES}
    batches |= {f"{folder_of(source)}/{source.stem}": {source: flags} for source, flags in programs.items()}
    return [partial(tidy, name, files) for name, files in batches.items()]


def alone_jobs(sources: dict[Path, list[str]]) -> list[Callable[[], str]]:
    command: list[str | Path] = [*COMPILER, "-fsyntax-only", "-w", "-fdelayed-template-parsing"]
    command += ["-include-pch", precompile()]
    return [partial(faults_of, [*command, *flags, source])
            for source, flags in sources.items() if folder_of(source) != "tests"]


def main() -> int:
    jobs = (alone_jobs if sys.argv[1:] == ["--alone"] else tidy_jobs)(flags_by_source())
    is_clean = True
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for faults in (running.result() for running in [pool.submit(job) for job in jobs]):
            print(faults, end="", flush=True)
            is_clean = is_clean and not faults
    return 0 if is_clean else 1


if __name__ == "__main__":
    sys.exit(main())
