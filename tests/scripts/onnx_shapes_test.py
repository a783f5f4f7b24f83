"""Small models of our own through scripts/onnx_shapes.py, and its output through `gemmsmith shapes`."""

import csv
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node as node

SCRIPT = Path(__file__).parents[2] / "scripts/onnx_shapes.py"
COLUMNS = ("m", "n", "k", "b", "trans_a", "trans_b", "rhs_constant", "dtype", "count")


def zeros(*shape, dtype=np.float32):
    return np.zeros(shape, dtype)


def convert(nodes, inputs, weights, *options, element=TensorProto.FLOAT, declared=()):
    graph = helper.make_graph(
        nodes, "test", [helper.make_tensor_value_info(name, element, shape) for name, shape in inputs.items()],
        [helper.make_empty_tensor_value_info(nodes[-1].output[0])],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in weights.items()], value_info=declared)
    versions = [helper.make_opsetid("", 13), helper.make_opsetid("vendor", 1)]
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        file.write(helper.make_model(graph, opset_imports=versions).SerializeToString())
        file.flush()
        return subprocess.run([sys.executable, SCRIPT, file.name, *options], capture_output=True, text=True)


def understood(converted):
    printed = subprocess.check_output([os.environ["GEMMSMITH"], "shapes", "/dev/stdin"], input=converted.stdout,
                                      text=True)
    return list(csv.DictReader(printed.splitlines()))


def shapes(*arguments, **keywords):
    return [" ".join(row[column] for column in COLUMNS) for row in understood(convert(*arguments, **keywords))]


class OnnxShapes(unittest.TestCase):
    def test_convolutions_and_a_classifier(self):
        nodes = [node("Conv", ["x", "stem"], ["a"], strides=[2, 2], pads=[1] * 4),
                 node("Conv", ["a", "grouped"], ["b"], group=4),
                 node("Flatten", ["b"], ["c"]),
                 node("Gemm", ["c", "head"], ["y"], transB=1)]
        weights = {"stem": zeros(8, 3, 3, 3), "grouped": zeros(12, 2, 1, 1), "head": zeros(10, 12 * 16 * 10)}
        self.assertEqual(shapes(nodes, {"x": [None, 3, 32, 20]}, weights, "--input", "x=2x3x32x20"),
                         ["320 8 27 1 0 0 1 f32 1", "320 3 2 4 0 0 1 f32 1", "2 10 1920 1 0 1 1 f32 1"])

    def test_attention_whose_shapes_are_computed_in_the_graph(self):
        nodes = [node("Constant", [], ["w"], value=numpy_helper.from_array(zeros(96, 96))),
                 node("MatMul", ["x", "w"], ["a"]), node("MatMul", ["a", "w"], ["q"]),
                 node("Shape", ["q"], ["sizes"]), node("Slice", ["sizes", "zero", "two"], ["front"]),
                 node("Concat", ["front", "heads"], ["split"], axis=0), node("Reshape", ["q", "split"], ["h"]),
                 node("Transpose", ["h"], ["l"], perm=[0, 2, 1, 3]), node("Transpose", ["h"], ["r"], perm=[0, 2, 3, 1]),
                 node("MatMul", ["l", "r"], ["y"])]
        model = (nodes, {"x": ["batch", "tokens", 96]}, {"zero": [0], "two": [2], "heads": [3, 32]})
        self.assertEqual(shapes(*model, "--dim", "batch=2", "--dim", "tokens=7"),
                         ["14 96 96 1 0 0 1 f32 2", "7 7 32 6 0 0 0 f32 1"])
        refused = convert(*model, "--dim", "batch=2")
        self.assertEqual(refused.returncode, 2)
        self.assertIn("give --dim tokens=N", refused.stderr)

    def test_quantized_forms(self):
        weights = {"w": zeros(8, 5, dtype=np.int8), "t": zeros(5, 8, dtype=np.int8),
                   "s": np.float32(1), "z": np.int8(0)}
        for nodes in ([node("MatMulInteger", ["x", "w"], ["y"])],
                      [node("QLinearMatMul", ["x", "s", "z", "w", "s", "z", "s", "z"], ["y"])],
                      [node("DequantizeLinear", ["x", "s"], ["a"]), node("DequantizeLinear", ["t", "s"], ["d"]),
                       node("Transpose", ["d"], ["b"]), node("MatMul", ["a", "b"], ["y"])]):
            self.assertEqual(shapes(nodes, {"x": [3, 8]}, weights, element=TensorProto.INT8),
                             ["3 5 8 1 0 0 1 qasymm8_signed 1"])

    def test_sizes_that_do_not_fit_are_refused(self):
        for operator, x, w in (("Conv", [1, 9, 9, 3], (8, 3, 1, 1)), ("Gemm", [4, 9], (6, 8)),
                               ("MatMul", [4, 9], (6, 8))):
            refused = convert([node(operator, ["x", "w"], ["y"])], {"x": x}, {"w": zeros(*w)})
            self.assertEqual(refused.returncode, 2)
            self.assertIn("do not fit together", refused.stderr)

    def test_the_file_gives_the_sizes_after_a_vendors_operator(self):
        nodes = [node("Gelu", ["x"], ["a"], domain="vendor"), node("MatMul", ["a", "w"], ["y"])]
        converted = convert(nodes, {"x": ["t", 4]}, {"w": zeros(4, 6, dtype=np.float64)}, "--dim", "t=3",
                            declared=[helper.make_tensor_value_info("a", TensorProto.DOUBLE, ["t", 4])])
        self.assertEqual([(row["m"], row["n"]) for row in understood(converted)], [("3", "6")])
        self.assertIn("has no DOUBLE", converted.stderr)

    def test_a_name_stays_text_and_what_is_left_out_is_named(self):
        nodes = [node("Einsum", ["x", "w"], ["z"], equation="i,ij->j"),
                 node("MatMul", ["x", "w"], ["y"], name='=a,"b"')]
        converted = convert(nodes, {"x": [4]}, {"w": zeros(4, 6, dtype=np.float16)}, element=TensorProto.FLOAT16)
        self.assertIn("left out 1 of Einsum", converted.stderr)
        self.assertEqual([(row["m"], row["dtype"], row["label"]) for row in understood(converted)],
                         [("1", "f16", "'=a,\"b\"")])


if __name__ == "__main__":
    unittest.main()
