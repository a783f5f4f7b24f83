"""Holds a build to all that the manual shows, which surface.json lists. Usage: surface_test.py BUILD_FOLDER"""

import ctypes
import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(sys.argv.pop(1)).resolve()
HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parent / "fixtures/0.2"
SURFACE = json.loads((HERE / "surface.json").read_text())
CMAKE_CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
COMPILER = CMAKE_CACHE["CMAKE_CXX_COMPILER"]

# Each runs in a folder with the fixtures, in this order.
TWO_MEASUREMENTS = "--shapes one.csv --family native --max-measurements 2 --timeout 100s"
JSON_COMMANDS = {
    "devices": "devices",
    "shapes": "shapes shapes.csv",
    "import": "import old.csv --db old.db --device X",
    "import again": "import new.csv --db new.db --device X",
    "merge": "merge old.db --db merged.db",
    "compare": "compare old.db new.db",
    "fit": "fit --db old.db --out old.json --origin here",
    "query": "query --model model.json --shapes shapes.csv --explain",
    "query a database": "query --db timings.db --shapes shapes.csv",
    "tune": "tune --replay old.csv --db replayed.db --max-measurements 9",
    "run": f"run --out out {TWO_MEASUREMENTS}",
    "bench": "bench --model out/model.json --shapes one.csv --against openblas,best-measured --db out/timings.db",
    "audit": "audit --model out --count 1 --domain 'm=8 n=9 k=10' --timeout 100s",
    "families": "families",
    "families, one": "families native",
    "time": "time --kernel native --shape 8x9x10 --timeout 100s",
}


def run(*command, folder=None):
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if finished.returncode != 0:
        raise AssertionError(f"{command} exited with {finished.returncode}:\n{finished.stderr}")
    return finished.stdout


def gemmsmith(*arguments, folder=None):
    return run(BUILD / "gemmsmith", *arguments, folder=folder)


def options_of(command):
    """Each name, with "=" behind it if it takes a value."""
    found = set()
    text = gemmsmith(*command.split(), "--help")
    for names, value in re.findall(r"^  (-[-\w,]+)( (?!Needs|Excludes)\S)?", text, re.MULTILINE):
        found.update(name + ("=" if value else "") for name in names.split(","))
    return found


def fields_of(value, path=""):
    """Such as "shapes[].time_us.gemmsmith: number". Which parameters a choice has is up to the tuning."""
    if isinstance(value, dict) and not path.endswith("parameters"):
        return {field for key, each in value.items() for field in fields_of(each, f"{path}.{key}".lstrip("."))}
    if isinstance(value, list):
        return {field for each in value for field in fields_of(each, path + "[]")} or {f"{path}: list"}
    kinds = {bool: "flag", int: "number", float: "number", str: "text", dict: "object", type(None): "null"}
    return {f"{path}: {kinds[type(value)]}"}


def json_fields(folder):
    for name, time in ("old.csv", 20), ("new.csv", 10):
        rows = [f"{m},8,8,{config},{time * factor}" for m in range(1, 9)
                for config, factor in (("a x=1", m), ("a x=2", 9 - m), ("clblast_stock", 10))]
        (folder / name).write_text("\n".join(["m,n,k,config,time_us", *rows]))
    (folder / "one.csv").write_text("8,9,10\n")
    return {name: fields_of(json.loads(gemmsmith(*shlex.split(command), "--json", folder=folder)))
            for name, command in JSON_COMMANDS.items()}


class Surface(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(FIXTURES, self.folder, dirs_exist_ok=True)

    def check_has(self, found, expected):
        self.assertTrue(expected)
        self.assertEqual(set(expected) - set(found), set(), "these are gone")

    def test_commands_and_flags(self):
        for command, options in SURFACE["options"].items():
            with self.subTest(command):
                self.check_has(options_of(command), options)

    def test_names_that_flags_take(self):
        for workload in SURFACE["workloads"]:
            self.assertTrue(json.loads(gemmsmith("shapes", workload, "--json")))
        shapes = json.loads(gemmsmith("shapes", "edge", "--dtype", ",".join(SURFACE["dtypes"]), "--json"))
        self.check_has({shape["dtype"] for shape in shapes}, SURFACE["dtypes"])
        self.check_has(re.findall(r"[-\w]+", gemmsmith("bench", "--help")), SURFACE["peers"])

    def test_exit_statuses(self):
        for status, command in (2, "query --shape 1x2"), (2, "nonsense"), (1, "devices --worker-command false"):
            finished = subprocess.run([BUILD / "gemmsmith", *command.split()], capture_output=True)
            self.assertEqual((finished.returncode, finished.stdout), (status, b""))

    def test_json_fields(self):
        found = json_fields(self.folder)
        for name, fields in SURFACE["json"].items():
            with self.subTest(name):
                self.check_has(found[name], fields)

    def test_csv_columns(self):
        for command, columns in SURFACE["columns"].items():
            self.check_has(gemmsmith(*command.split(), folder=self.folder).splitlines()[0].split(","), columns)

    def test_c_functions(self):
        library = ctypes.CDLL(BUILD / "lib/libgemmsmith.so")
        self.check_has([name for name in SURFACE["c_functions"] if hasattr(library, name)], SURFACE["c_functions"])

    def test_header(self):
        gemmsmith("generate", "--model", "model.json", "--out", "selector.hpp", "--namespace", "app::gemm",
                  folder=self.folder)
        run(COMPILER, "-std=c++14", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-I", self.folder,
            HERE / "header_user.cpp")

    def test_installed_files_and_library(self):
        prefix = self.folder / "prefix"
        run(CMAKE_CACHE["CMAKE_COMMAND"], "--install", BUILD, "--prefix", prefix)
        self.check_has({str(path.relative_to(prefix)) for path in prefix.rglob("*")}, SURFACE["installed"])

        run(COMPILER, "-std=c++20", HERE / "library_user.cpp", "-I", prefix / "include", "-L", prefix / "lib",
            "-lgemmsmith_runtime", "-lgemmsmith_model", "-lgemmsmith_spec", "-lfmt", "-lOpenCL", "-o", "application",
            folder=self.folder)
        self.assertEqual(run("./application", folder=self.folder), "all as the manual says\n")

    def test_family_on_the_includes(self):
        """The fixtures' `packed` has the includes that this one lacks."""
        for config, options in ("sliced m0=4", "--dtype bf16 --bias --activation gelu --trans-b --variable-rhs"), \
                               ("sliced m0=2 n0=20", "--dtype qasymm8 --trans-a"):
            timed = gemmsmith("time", "--kernel", config, "--shape", "3x41x602", "--json", "--timeout", "100s",
                              "--family-dir", HERE.parents[1] / "examples/sliced", *options.split())
            self.assertEqual(json.loads(timed)["status"], "ok")


if __name__ == "__main__":
    unittest.main()
