#!/usr/bin/env python3
"""Fits made-up timings of Arm Compute Library's kernels, and has the library follow each format of the tree.

acl.sh runs it. Usage: acl_test.py GEMMSMITH FOLDER
"""

import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

GEMMSMITH, FOLDER = sys.argv[1], Path(sys.argv[2])
ROOT = Path(__file__).resolve().parents[2]
SIZES = "mnkb"
ONLY_RHS = "acl_reshaped_only_rhs m0={} n0={} k0={} h0={} interleave_rhs={} transpose_rhs={} export_to_image={}"
RESHAPED = ("acl_reshaped m0={} n0={} k0={} v0={} h0={} interleave_lhs={} interleave_rhs={} transpose_rhs={} "
            "export_to_image={}")
# Each with the least m and n that it takes, and the shapes on which it is the fastest unless an earlier one is.
CONFIGS = [("acl_native m0=2 n0=4 k0=8", 2, 1, lambda s: not s["rhs_constant"]),
           (ONLY_RHS.format(1, 2, 16, 0, 1, 1, 0), 1, 1, lambda s: s["m"] <= 4),
           (RESHAPED.format(4, 8, 4, 2, 4, 1, 0, 0, 0), 8, 32, lambda s: s["m"] * s["n"] * s["b"] > 40000),
           (RESHAPED.format(5, 4, 8, 1, 2, 0, 1, 1, 1), 1, 8, lambda s: s["m"] > 4 * s["k"]),
           (ONLY_RHS.format(4, 4, 4, 8, 0, 0, 1), 4, 32, lambda s: s["n"] > s["k"]),
           (ONLY_RHS.format(3, 3, 2, 2, 1, 0, 0), 3, 6, lambda s: True)]
rng = random.Random(1)


def gemmsmith(*arguments, **settings):
    return subprocess.run([GEMMSMITH, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True,
                          env={**os.environ, **settings}).stdout


def random_shape(octaves):
    return {**{size: round(2 ** rng.uniform(0, octaves)) for size in "mnk"}, "b": rng.choice([1, 1, 1, 3]),
            "rhs_constant": 1}


def write_shapes(shapes):
    lines = [",".join(shapes[0])] + [",".join(map(str, shape.values())) for shape in shapes]
    (FOLDER / "asked.csv").write_text("\n".join(lines))
    return FOLDER / "asked.csv"


def fit(target, variable_share):
    rows = ["m,n,k,b,rhs_constant,config,time_us"]
    for _ in range(600):
        shape = {**random_shape(9), "rhs_constant": int(rng.random() >= variable_share)}
        legal = [(text, wins(shape)) for text, m, n, wins in CONFIGS if shape["m"] >= m and shape["n"] >= n]
        best = next((text for text, wins in legal if wins), None)
        rows += [",".join(map(str, [*shape.values(), text, 100 if text == best else 200])) for text, _ in legal]
    (FOLDER / f"{target}.csv").write_text("\n".join(rows))
    gemmsmith("import", FOLDER / f"{target}.csv", "--db", FOLDER / f"{target}.db", "--device", "Mali-G710")
    gemmsmith("fit", "--db", FOLDER / f"{target}.db", "--for", target, "--out", FOLDER / f"{target}.json")
    return FOLDER / f"{target}.json"


def holds(test, shape):
    """The tests use only operators that Python has in some spelling."""
    return bool(eval(test.replace("/", "//").replace("&&", "and"), {}, shape))


def conditions(selector, node, path=()):
    """Each test of the tree and of its guards, with the tests that lead to it."""
    if "if" not in node:
        for part in selector["choices"][node["choice"]].get("guard", "1").split(" && "):
            yield part, path
        return
    yield node["if"], path
    yield from conditions(selector, node["then"], (*path, (node["if"], True)))
    yield from conditions(selector, node["else"], (*path, (node["if"], False)))


def neighbours_across(test, shape, size):
    """Two shapes that differ by one in this size, and in the answer; if there are any."""
    low, high = (0, 1) if size == "rhs_constant" else (1, 40000)
    at_low = holds(test, {**shape, size: low})
    if at_low == holds(test, {**shape, size: high}):
        return []
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if holds(test, {**shape, size: middle}) == at_low else (low, middle)
    return [{**shape, size: low}, {**shape, size: high}]


def shapes_at_thresholds(model):
    selector = json.loads(model.read_text())["selectors"][0]
    shapes = []
    for test, path in conditions(selector, selector["tree"]):
        found = []
        for _ in range(3000):
            shape = {**random_shape(12), "rhs_constant": rng.randrange(2)}
            if len(found) < 6 and all(holds(step, shape) == held for step, held in path):
                found += neighbours_across(test, shape, rng.choice([*SIZES, "rhs_constant"]))
        is_branch = any(test == step for _, other in conditions(selector, selector["tree"]) for step, _ in other)
        assert found or not is_branch, f"no shapes were found on both sides of {test}"
        shapes += found
    return shapes


def queried(model, shapes):
    """With h0=0 spelled out, as the library has it."""
    answers = json.loads(gemmsmith("query", "--model", model, "--shapes", write_shapes(shapes), "--json"))
    return [answer["config"].replace(" h0=0", f" h0={max(answer['n'] // answer['parameters']['n0'], 1)}")
            for answer in answers]


def build(model, form, header, program):
    gemmsmith("generate", "--model", model, "--format", form, "--out", FOLDER / header)
    sources = os.environ["ACL_SOURCES"]
    headers = ["-isystem", sources, "-isystem", f"{sources}/include", "-I", FOLDER]
    subprocess.run(["c++", "-std=c++14", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror", "-fsyntax-only",
                    *headers, "-x", "c++", "-"], input=f'#include "{header}"', text=True, check=True)
    subprocess.run(["c++", "-std=c++20", *headers, "-include", header, ROOT / f"tests/system/acl_{program}.cpp",
                    ROOT / "worker/acl/older_systems.cpp", os.environ["ACL_ARCHIVE"], "-o", FOLDER / program],
                   check=True)


def check_matmul_tables():
    shapes = [{**{size: random_shape(10)[size] for size in SIZES}, "trans_a": i % 2, "trans_b": i // 2 % 2}
              for i in range(200)]
    rows = [",".join([*shapes[0], "family,m0,n0,k0,export_to_image,time_us"])]
    for shape in shapes:
        best = 0 if shape["m"] < 8 else 1 if shape["trans_b"] else 2 if shape["n"] < 50 else 3
        for place, blocks in enumerate(["1,4,16", "4,2,8", "8,1,4", "2,8,2"]):
            rows.append(",".join(map(str, [*shape.values(), "acl_matmul", blocks, 0, 1 if place == best else 2])))
    (FOLDER / "matmul.csv").write_text("\n".join(rows))
    gemmsmith("import", FOLDER / "matmul.csv", "--db", FOLDER / "matmul.db", "--device", "Mali-G710")
    gemmsmith("fit", "--db", FOLDER / "matmul.db", "--out", FOLDER / "matmul.json")
    build(FOLDER / "matmul.json", "acl-matmul", "matmul.h", "matmul")
    lines = "".join(" ".join(map(str, shape.values())) + "\n" for shape in shapes)
    found = subprocess.run([FOLDER / "matmul"], input=lines, stdout=subprocess.PIPE, text=True, check=True).stdout
    answers = json.loads(gemmsmith("query", "--model", FOLDER / "matmul.json", "--shapes", write_shapes(shapes),
                                   "--json"))
    assert found.splitlines() == [answer["config"] for answer in answers] and len(set(found.splitlines())) == 4
    print(f"CLMatMul's look-up gives our choices on {len(shapes)} shapes")


def check_choices(model, mlgo, column):
    shapes = shapes_at_thresholds(model)
    lines = "".join(" ".join(map(str, shape.values())) + "\n" for shape in shapes)
    chosen = subprocess.run([FOLDER / "selectors", mlgo], input=lines, stdout=subprocess.PIPE, text=True, check=True)
    expected = queried(model, shapes)
    found = chosen.stdout.splitlines()[column::2]
    assert len(found) == len(shapes)
    for shape, ours, theirs in zip(shapes, expected, found):
        assert ours == theirs, f"on {shape}, query has {ours} and the library {theirs}"
    assert len({re.sub(r" h0=\d+", "", config) for config in expected}) >= 5
    print(f"{model.name}: the library agrees on {len(shapes)} shapes at the thresholds")


def check_built_kernels(model, mlgo):
    """CLGEMM is given the whole file, and says what it built. Its results are verified too."""
    shapes = [random_shape(9) for _ in range(300)]
    one_for_each = {re.sub(r" h0=\d+", "", config): shape for shape, config in zip(shapes, queried(model, shapes))}
    shapes = list(one_for_each.values())
    bench = json.loads(gemmsmith("bench", "--model", mlgo, "--shapes", write_shapes(shapes), "--against", "acl",
                                 "--cache", "warm", "--json", GEMMSMITH_ACL_MLGO=str(mlgo)))
    assert len(shapes) >= 5 and bench["compared_shapes"]["acl"] == len(shapes)
    assert [shape["peer_configs"]["acl"] for shape in bench["shapes"]] == queried(model, shapes)


for_source, for_mlgo = fit("acl", 0.25), fit("mlgo", 0)
file = FOLDER / "heuristics.mlgo"
gemmsmith("generate", "--model", for_mlgo, "--format", "mlgo", "--out", file)
build(for_source, "acl", "generated.h", "selectors")
check_choices(for_source, file, 0)
check_choices(for_mlgo, file, 1)
check_built_kernels(for_mlgo, file)
check_matmul_tables()

# This is why such a file comes with a warning.
gemmsmith("generate", "--model", for_mlgo, "--format", "mlgo", "--mlgo-target", "5th Gen", "--out", file)
assert "rejects" in subprocess.run([FOLDER / "selectors", file], input="", capture_output=True, text=True).stderr
