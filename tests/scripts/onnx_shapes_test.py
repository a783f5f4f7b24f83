"""Small models of our own through scripts/onnx_shapes.py, and through `gemmsmith shapes`."""

import csv
import os
import subprocess
import sys
import tempfile
import unittest
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node as node

SCRIPT = Path(__file__).parents[2] / "scripts/onnx_shapes.py"
MICROSOFT = "com.microsoft"
COLUMNS = ("m", "n", "k", "b", "trans_a", "trans_b", "rhs_constant", "dtype", "count")


def zeros(*shape, dtype=np.float32):
    return np.zeros(shape, dtype)


def convert(nodes, inputs, weights, *options, element=TensorProto.FLOAT, declared=(),
            program=(sys.executable, SCRIPT), environment=None):
    graph = helper.make_graph(
        nodes, "test", [helper.make_tensor_value_info(name, element if shape else TensorProto.INT64, shape)
                        for name, shape in inputs.items()],
        [helper.make_empty_tensor_value_info(nodes[-1].output[0])],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in weights.items()], value_info=declared)
    versions = [helper.make_opsetid("", 13), helper.make_opsetid("vendor", 1), helper.make_opsetid(MICROSOFT, 1)]
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        file.write(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())
        file.flush()
        return subprocess.run([*program, file.name, *options], capture_output=True, text=True, env=environment)


def understood(converted):
    printed = subprocess.check_output([os.environ["GEMMSMITH"], "shapes", "/dev/stdin"], input=converted.stdout,
                                      text=True)
    return list(csv.DictReader(printed.splitlines()))


def shapes(*arguments, **keywords):
    return [" ".join(row[column] for column in COLUMNS) for row in understood(convert(*arguments, **keywords))]


def epilogues(nodes, weights, element=TensorProto.FLOAT):
    """Of a product "p" of 3 x 8 x 8, and of the nodes after it."""
    rows = understood(convert(nodes, {"x": [3, 8]}, {"w": zeros(8, 8), "b": zeros(8), **weights}, element=element))
    flags = [flag for flag in ("bias", "residual", "float_output") if rows[0].get(flag) == "1"]
    return " ".join([rows[0]["dtype"], rows[0].get("activation", "none"), *flags])


# Its second product has as many rows as an input says.
LATE_LENGTH = ([node("MatMul", ["x", "w"], ["p"]), node("Range", ["zero", "frames", "one"], ["steps"]),
                node("Mod", ["steps", "three"], ["rows"]), node("Gather", ["p", "rows"], ["long"]),
                node("MatMul", ["long", "v"], ["y"])],
               {"x": [3, 8], "frames": []}, {"w": zeros(8, 4), "v": zeros(4, 24), "zero": 0, "one": 1, "three": 3})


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
        nodes = [node("Secret", ["x", "w"], ["z"], domain="vendor"),
                 node("MatMul", ["x", "w"], ["y"], name='=a,"b"')]
        converted = convert(nodes, {"x": [4]}, {"w": zeros(4, 6, dtype=np.float16)}, element=TensorProto.FLOAT16)
        self.assertIn("left out 1 of Secret, which gemmsmith does not look into. They have 50% of the weights",
                      converted.stderr)
        self.assertEqual([(row["m"], row["dtype"], row["label"]) for row in understood(converted)],
                         [("1", "f16", "'=a,\"b\"")])

    def test_weights_in_a_branch_count_through_the_nodes_that_prepare_them(self):
        branch = helper.make_graph([node("Transpose", ["v"], ["t"]), node("MatMul", ["x", "t"], ["u"])], "branch", [],
                                   [helper.make_empty_tensor_value_info("u")])
        nodes = [node("MatMul", ["x", "w"], ["y"]), node("If", ["c"], ["z"], then_branch=branch, else_branch=branch)]
        converted = convert(nodes, {"x": [3, 4]}, {"w": zeros(4, 2), "v": zeros(6, 4), "c": True})
        self.assertIn("with 86% of the weights", converted.stderr)  # 24 in each branch, and 8 outside

    def test_a_range_of_lengths(self):
        nodes = [node("MatMul", ["x", "w"], ["p"]), node("Transpose", ["p"], ["t"], perm=[0, 2, 1]),
                 node("MatMul", ["p", "t"], ["s"]), node("Concat", ["p", "p"], ["c"], axis=1),
                 node("MatMul", ["c", "t"], ["y"])]
        model = (nodes, {"x": [2, "t", 8]}, {"w": zeros(8, 4)})
        self.assertEqual(shapes(*model, "--dim", "t=3..5"),
                         ["6..10 4 8 1 0 0 1 f32 1", "3..5 3..5 4 2 0 0 0 f32 1", "6 3 4 2 0 0 0 f32 1",
                          "8 4 4 2 0 0 0 f32 1", "10 5 4 2 0 0 0 f32 1"])
        self.assertIn("--dim t is given twice", convert(*model, "--dim", "t=1", "--dim", "t=256").stderr)

    def test_heads_that_share_their_keys_are_rows(self):
        repeated = [node("Expand", ["k", "copies"], ["e"]), node("Reshape", ["e", "heads"], ["r"]),
                    node("MatMul", ["q", "r"], ["y"])]
        sizes = {"copies": [1, 2, 3, 16, 7], "heads": [1, 6, 16, 7]}
        folded = ["15 7 16 2 0 0 0 f32 1"]
        self.assertEqual(shapes(repeated, {"q": [1, 6, 5, 16], "k": [1, 2, 1, 16, 7]}, sizes), folded)
        self.assertEqual(shapes([node("MatMul", ["q", "k"], ["y"])], {"q": [2, 3, 5, 16], "k": [2, 1, 16, 7]}, {}),
                         folded)
        fused = node("GroupQueryAttention", ["q", "k", "k", "past", "past"], ["y"], domain=MICROSOFT, num_heads=6,
                     kv_num_heads=2)
        self.assertEqual(shapes([fused], {"q": [1, 5, 96], "k": [1, 5, 32], "past": [1, 2, 2, 16]}, {}),
                         ["15 7 16 2 0 1 0 f32 1", "15 16 7 2 0 0 0 f32 1"])

    def test_operators_with_gemms_inside(self):
        for operator, x, weights, expected in (
                (node("ConvTranspose", ["x", "w"], ["y"], strides=[4]), [2, 6, 10], {"w": zeros(6, 3, 8)},
                 ["20 24 6 1 0 0 1 f32 1"]),
                (node("Einsum", ["x", "w"], ["y"], equation="...hmk,hnk->...hmn"), [3, 2, 5, 4], {"w": zeros(2, 7, 4)},
                 ["15 7 4 2 0 1 1 f32 1"]),
                (node("LSTM", ["x", "w", "r"], ["y"], hidden_size=5, direction="bidirectional"), [9, 2, 6],
                 {"w": zeros(2, 20, 6), "r": zeros(2, 20, 5)}, ["18 20 6 1 0 1 1 f32 2", "2 20 5 1 0 1 1 f32 18"])):
            self.assertEqual(shapes([operator], {"x": x}, weights), expected)

    def test_onnxruntimes_own_operators_and_those_after_them(self):
        nodes = [node("MatMulNBits", ["x", "q", "s"], ["p"], domain=MICROSOFT, K=64, N=12, bits=4, block_size=32),
                 node("FastGelu", ["p"], ["g"], domain=MICROSOFT), node("MatMul", ["g", "w"], ["y"])]
        weights = {"q": zeros(12, 2, 16, dtype=np.uint8), "s": zeros(24), "w": zeros(12, 7)}
        self.assertEqual(shapes(nodes, {"x": [2, 5, 64]}, weights),
                         ["10 12 64 1 0 0 1 f32_q4_0 1", "10 7 12 1 0 0 1 f32 1"])

    def test_epilogues(self):
        product, bias = node("MatMul", ["x", "w"], ["p"]), node("Add", ["b", "p"], ["a"])
        numbers = {name: np.float32(value) for name, value in
                   {"root": 2 ** 0.5, "one": 1, "half": 0.5, "zero": 0, "six": 6}.items()}
        gelu = [node("Div", ["a", "root"], ["d"]), node("Erf", ["d"], ["e"]), node("Add", ["e", "one"], ["f"]),
                node("Mul", ["a", "f"], ["g"]), node("Mul", ["g", "half"], ["h"])]
        for after, expected in (
                ([bias, *gelu, node("Add", ["x", "h"], ["y"])], "f32 gelu bias residual"),
                ([bias, *gelu, node("Mul", ["e", "h"], ["y"])], "f32 none bias"),  # a value in between is needed
                ([node("Sigmoid", ["p"], ["s"]), node("Mul", ["s", "p"], ["y"])], "f32 silu"),
                ([node("Sigmoid", ["p"], ["y"])], "f32 none"),
                ([node("Clip", ["p", "zero", "six"], ["y"])], "f32 relu6"),
                ([node("Clip", ["p", "", "one"], ["y"])], "f32 clamp")):
            self.assertEqual(epilogues([product, *after], numbers), expected)

    def test_unsigned_activations_on_signed_weights(self):
        nodes = [node("MatMulInteger", ["x", "q", "", "z"], ["p"]), node("Cast", ["p"], ["c"], to=TensorProto.FLOAT),
                 node("Mul", ["c", "b"], ["m"]), node("Add", ["m", "b"], ["y"])]
        weights = {"q": zeros(8, 8, dtype=np.int8), "z": zeros(8, dtype=np.int8)}
        self.assertEqual(epilogues(nodes, weights, TensorProto.UINT8), "u8s8_per_channel none bias float_output")
        for zero_point, warns in (0, False), (3, True):
            converted = convert(nodes[:1], {"x": [3, 8]}, weights | {"z": weights["z"] + zero_point},
                                element=TensorProto.UINT8)
            self.assertEqual("stands in for" in converted.stderr, warns)

    def test_what_is_missing_is_a_share_until_an_input_gives_the_length(self):
        warning = convert(*LATE_LENGTH).stderr
        self.assertIn("50% of the products, with 75% of the weights", warning)
        self.assertIn("--profile to run the model once with onnxruntime, or give --dim frames=N", warning)
        for frames in 2000, 900000:
            self.assertEqual(shapes(*LATE_LENGTH, "--dim", f"frames={frames}")[1], f"{frames} 24 4 1 0 0 1 f32 1")

    @unittest.skipUnless(find_spec("onnxruntime"), "needs onnxruntime, which tests/system/python.sh has")
    def test_a_profile_finds_sizes_that_depend_on_data(self):
        nodes = [node("ReduceSum", ["x"], ["sum"], keepdims=0), node("Cast", ["sum"], ["frames"], to=TensorProto.INT64),
                 *LATE_LENGTH[0]]
        self.assertEqual(shapes(nodes, {"x": [3, 8]}, LATE_LENGTH[2], "--profile", "--value", "x=2,3"),
                         ["3 4 8 1 0 0 1 f32 1", "60 24 4 1 0 0 1 f32 1"])

    def test_gemmsmith_takes_the_model_itself(self):
        program = [os.environ["GEMMSMITH"], "shapes"]
        direct = convert(*LATE_LENGTH, "--dim", "frames=1..9", "--dtype", "fp16", program=program)
        self.assertIn("\n1..9,24,4,1,1,f16,", direct.stdout)
        self.assertRegex(convert(*LATE_LENGTH, program=program).stderr, r"^warning: \S+onnx: left out 1 of MatMul")
        refused = convert(*LATE_LENGTH, "--dim", "x=1", program=program)
        self.assertEqual(refused.returncode, 2)
        self.assertRegex(refused.stderr, r"^gemmsmith: \S+onnx: --dim x is not in the model")
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "sitecustomize.py").write_text("import sys\nsys.modules['onnx'] = None\n")
            without = convert(*LATE_LENGTH, program=program, environment=os.environ | {"PYTHONPATH": folder})
        self.assertIn("-m pip install onnx", without.stderr)


if __name__ == "__main__":
    unittest.main()
