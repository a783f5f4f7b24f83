"""Stands in for gemmsmith-worker, with a made-up device. Usage: scripted_worker.py FOLDER SEED

FOLDER/behaviour is a Python expression that gives the microseconds of a configuration, or a status, or a pair of
microseconds and private bytes. It sees its parameters, the problem's fields, `op` (the request, or 'edge' if that only
verifies), `clock`, `cache`, `done` (measurements by all workers before this request), `served` (by this one) and the
functions below. FOLDER/log gets a line for each before it starts.
"""

import json
import os
import random
import signal
import sys
import time
from pathlib import Path
from typing import Any

FOLDER = Path(sys.argv[1])
LOG = FOLDER / "log"
SEED = sys.argv[2]

DEVICE = {"vendor": "Test", "name": "Scripted", "driver": "2" if (FOLDER / "new driver").exists() else "1"}
if (FOLDER / "device.json").exists():
    DEVICE = json.loads((FOLDER / "device.json").read_text(encoding="utf-8"))


def hang() -> None:
    """Like the real worker, it ends with its coordinator."""
    sys.stdin.read()
    sys.exit()


def crash() -> None:
    os.kill(os.getpid(), signal.SIGSEGV)


def say(text: str) -> None:
    print(text, flush=True)
    hang()


def kill_everything() -> None:
    os.kill(os.getppid(), signal.SIGKILL)
    sys.exit()


def mark(name: str) -> bool:
    (FOLDER / name).touch()
    return True


def marked(name: str) -> bool:
    return (FOLDER / name).exists()


def wait_for(name: str) -> bool:
    while not marked(name):
        time.sleep(0.01)
    return True


def cuts() -> list[Path]:
    return sorted(FOLDER.glob("cut *"))


def cut(silently: bool = False, refusals: int = 0) -> None:
    """Ends the connection of every worker so far, and refuses so many new ones."""
    (FOLDER / "refusals").write_text("x" * refusals, encoding="utf-8")
    mark(f"cut {len(cuts())} {'silently' if silently else ''}")
    check_connection()


def check_connection() -> None:
    if len(cuts()) > CUTS_BEFORE:
        hang() if cuts()[-1].name.endswith("silently") else sys.exit(255)


def connect() -> None:
    if marked("refusals") and (refusals := (FOLDER / "refusals").read_text(encoding="utf-8")):
        (FOLDER / "refusals").write_text(refusals[1:], encoding="utf-8")
        sys.exit("Connection refused")
    print("Welcome to the board\nLast login:", end=" ")


def open_slowly() -> None:
    """Each worker takes longer than the last, so that some are still at it when the first has built."""
    mark(f"opened {os.getpid()}")
    mark(f"opening {os.getpid()}")
    time.sleep(0.1 * sorted(FOLDER.glob("opened *")).index(FOLDER / f"opened {os.getpid()}"))
    (FOLDER / f"opening {os.getpid()}").unlink()


class Device:
    def __init__(self) -> None:
        self.behaviour = compile((FOLDER / "behaviour").read_text(encoding="utf-8"), "behaviour", "eval")
        self.served = 0

    def outcome(self, op: str, config: dict[str, Any], request: dict[str, Any], done: int) -> dict[str, Any]:
        problem, sampling = request.get("problem", {"m": 1, "n": 1, "k": 1}), request.get("sampling", {})
        with LOG.open("a", encoding="utf-8") as log:
            log.write(f"{op} {config.get('config')} {problem['m']}\n")
        names = {**globals(), "op": op, "done": done, "served": self.served, "x": -1, **config.get("parameters", {}),
                 **problem, "clock": "", "cache": "", **sampling.get("method", {}), "sleep": time.sleep,
                 "noise": random.Random(f"{SEED} {done} {config}").gauss}
        result = eval(self.behaviour, names)
        self.served += 1
        result, memory = (result[0], {"private_bytes": result[1]}) if isinstance(result, tuple) else (result, {})
        if memory.get("private_bytes", 0) > sampling.get("most_private_bytes", 1 << 31):
            result = "unsupported"
        if isinstance(result, str):
            return {"status": result, "detail": "as scripted", "samples_us": [], **memory}
        is_cut_off = 0 < sampling.get("cutoff_us", 0) < result
        return {"status": "ok", "detail": "", "samples_us": [result] * (1 if is_cut_off else 3), **memory}

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        op = request["op"]
        if op == "check":
            return {"outcomes": [self.outcome(op, {}, request, self.done())]}
        if op == "check_clock" and marked("no clock"):
            return {"outcomes": [{"status": "unsupported", "detail": "its timestamps are zero", "samples_us": []}]}
        if op == "open" and marked("slow to open"):
            open_slowly()
        if op == "load" and marked("silent while loading") and not cuts():
            cut(silently=True)
        if op not in ("compile", "measure"):
            return {"protocol": 2, "backends": ["clblast"], "cores": 1, "devices": [DEVICE], "device": DEVICE,
                    "version": "1.5.3", "claimed": True, "outcomes": [{"status": "ok", "detail": "", "samples_us": []}]}
        op = "edge" if request.get("sampling", {}).get("rounds") == 0 else op
        done = self.done()
        return {"outcomes": [self.outcome(op, each, request, done) for each in request["configs"]]}

    @staticmethod
    def done() -> int:
        return LOG.read_text(encoding="utf-8").count("measure ")


CUTS_BEFORE = len(cuts())
connect()
device = Device()
for line in sys.stdin:
    check_connection()
    print(json.dumps(device.answer(json.loads(line))), flush=True)
