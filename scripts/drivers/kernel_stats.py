"""Prints the table of kernel_stats.sh, which sets up the compiler and calls this."""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from arm_builds import arm_build


@dataclass(frozen=True)
class Statistics:
    private_bytes: int
    spills: int
    instructions: int
    load_store: int


def statistics_in(printed: str, private_bytes: int) -> Statistics:
    """A driver may compile a second variant of a kernel, and then the larger numbers count."""
    def most(pattern: str) -> int:
        found = re.findall(pattern, printed)
        if not found:
            raise RuntimeError(f"the driver printed nothing like '{pattern}':\n{printed[-2000:]}")
        return round(max(map(float, found)))

    if "spills:fills" in printed:  # Panfrost
        return Statistics(private_bytes, most(r"(\d+):\d+ spills:fills"), most(r"(\d+) instrs"), most(r"([\d.]+) ls,"))
    # Freedreno counts no spills, so its stores to private memory stand in. Category 6 has the loads and stores.
    spills = max(len(re.findall(r"\bstp\.", variant)) for variant in printed.split(": outputs:"))
    return Statistics(private_bytes, spills, most(r"prog \S+ (\d+) instr"), most(r"(\d+) cat6"))


class Compiler:
    """A process of build_kernels.py."""

    def __init__(self, command: list[str]) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def read(self) -> str:
        assert self.process.stdout is not None
        line: str = self.process.stdout.readline()
        if not line:
            raise RuntimeError(f"the compiler ended with status {self.process.wait()}")
        return line

    def statistics_of(self, build: dict[str, str]) -> Statistics:
        print(json.dumps(build), file=self.process.stdin, flush=True)
        reply = json.loads(self.read())
        if "error" in reply:
            raise RuntimeError(f"{build['kernel']} ({build['options']}):\n{reply['error']}")
        return statistics_in(reply["printed"], reply["private_bytes"])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="kernel_stats.sh GPU")
    parser.add_argument("--family", default="native,reshaped_only_rhs,reshaped,gemv,tiled,block_quantized")
    parser.add_argument("--family-dir", action="append", default=[], help="adds families of your own")
    parser.add_argument("--dtype", default="f32,f16_acc16,qasymm8")
    parser.add_argument("--kernel", action="append", default=[], help="a configuration, in place of the starting ones")
    parser.add_argument("--epilogue", metavar="ACTIVATION", help="adds a bias, this activation, a gate and a residual")
    parser.add_argument("--beside-arm", action="store_true", help="adds the same kernels of Arm Compute Library")
    parser.add_argument("--arm-sources", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--planner", required=True, help=argparse.SUPPRESS)
    parser.add_argument("compiler", nargs="+", help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    compilers = [Compiler(arguments.compiler) for _ in range(min(len(os.sched_getaffinity(0)), 8))]
    idle: SimpleQueue[Compiler] = SimpleQueue()
    for compiler in compilers:
        device = json.loads(compiler.read())
        idle.put(compiler)
    request = {"device": device, "families": arguments.family.split(","), "dtypes": arguments.dtype.split(","),
               "kernels": arguments.kernel, "epilogue": arguments.epilogue, "family_dirs": arguments.family_dir}
    planned = subprocess.run([arguments.planner], input=json.dumps(request), stdout=subprocess.PIPE, text=True)
    if planned.returncode != 0:
        sys.exit(planned.returncode)

    plans = []
    for plan in map(json.loads, planned.stdout.splitlines()):
        plans.append(plan)
        if arguments.beside_arm and (build := arm_build(arguments.arm_sources, plan["config"], plan["dtype"])):
            plans.append({**plan, "family": f"acl_{plan['family']}", "builds": [build]})

    def row_of(plan: dict[str, Any]) -> list[object]:
        """The counts are of the longest kernel, and the memory is the most of any that a call launches."""
        compiler = idle.get()
        try:
            kernels = {build["kernel"]: compiler.statistics_of(build) for build in plan["builds"]}
        except RuntimeError as error:
            raise RuntimeError(f"{plan['config']} in {plan['dtype']}: {error}") from error
        finally:
            idle.put(compiler)
        multiplying = max(kernels.values(), key=lambda each: each.instructions)
        return [plan["family"], plan["dtype"], plan["config"], max(each.private_bytes for each in kernels.values()),
                max(each.spills for each in kernels.values()), multiplying.instructions, multiplying.load_store]

    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["family", "dtype", "config", "private_bytes", "spills", "instructions", "load_store"])
    with ThreadPoolExecutor(len(compilers)) as pool:
        table.writerows(pool.map(row_of, plans))


if __name__ == "__main__":
    try:
        main()
    except RuntimeError as error:
        sys.exit(f"kernel_stats.sh: {error}")
