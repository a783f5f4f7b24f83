"""The installed Python package, against NumPy."""

import copy
import gc
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import pyopencl as cl
from pyopencl.array import Array, to_device

import gemmsmith

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
context = gemmsmith.Context(queue)
random = np.random.default_rng(1)


def pair(*shape, dtype=np.float32):
    """Small whole numbers, whose products are exact: on the host and on the device."""
    values = random.integers(-3, 4, shape).astype(dtype)
    return values, to_device(queue, values)


class Arrays(unittest.TestCase):
    def test_matmul_reads_slices_and_transposes(self):
        (a, on_a), (b, on_b), (c, on_c) = pair(9, 20), pair(7, 12), pair(8, 30)
        np.testing.assert_array_equal(gemmsmith.matmul(context, on_a[1:6, 3:15], on_b.T).get(), a[1:6, 3:15] @ b.T)
        gemmsmith.matmul(context, on_a[:, 8:], on_b.T, on_c[1:, 2:11].T, alpha=2, beta=-1)
        c[1:, 2:11] = (2 * a[:, 8:] @ b.T).T - c[1:, 2:11]
        np.testing.assert_array_equal(on_c.get(), c)

    def test_matmul_shares_a_matrix_among_batches(self):
        (a, on_a), (b, on_b) = pair(3, 4, 5, dtype=np.float16), pair(5, 6, dtype=np.float16)
        np.testing.assert_array_equal(gemmsmith.matmul(context, on_a, on_b).get(), a @ b)

    def test_linear_outlives_its_context_and_weights(self):
        (weights, on_weights), (bias, on_bias) = pair(10, 40), pair(10)
        layer = gemmsmith.Linear(gemmsmith.Context(queue), on_weights.T, 12, bias=on_bias, activation="relu",
                                 residual=True)
        layer = copy.copy(layer)
        del on_weights, on_bias
        gc.collect()
        for leading in (2, 6), (1,), ():
            (x, on_x), (added, on_added) = pair(*leading, 40), pair(*leading, 10)
            expected = np.maximum(x @ weights.T + bias, 0) + added
            np.testing.assert_array_equal(layer(on_x, residual=on_added).get(), expected)

    def test_linear_takes_slices_and_works_in_place(self):
        (weights, on_weights), (x, on_x) = pair(40, 10), pair(6, 40)
        (cache, on_cache), (h, on_h) = pair(8, 10), pair(6, 10)
        gemmsmith.Linear(context, on_weights, 6)(on_x[-1:], out=on_cache[3:4])
        cache[3] = x[-1] @ weights
        np.testing.assert_array_equal(on_cache.get(), cache)
        layer = gemmsmith.Linear(context, on_weights, 6, activation="relu", gate=True, residual=True)
        layer(on_x, out=on_h, gate=on_cache[2:], residual=on_h)
        np.testing.assert_array_equal(on_h.get(), np.maximum(x @ weights, 0) * cache[2:] + h)

    def test_linear_copies_its_weights_and_bias(self):
        (weights, on_weights), (bias, on_bias), (x, on_x) = pair(40, 10), pair(10), pair(1, 40)
        layer = gemmsmith.Linear(context, on_weights, 1, bias=on_bias)
        on_weights.fill(9)
        on_bias.fill(9)
        np.testing.assert_array_equal(layer(on_x).get(), x @ weights + bias)

    def test_linear_takes_gguf_blocks(self):
        quants = random.integers(-128, 128, (5, 2, 32)).astype(np.int8)
        scales = np.full((5, 2, 1), 0.5, np.float16)
        blocks = np.concatenate([scales.view(np.uint8), quants.view(np.uint8)], axis=2).reshape(5, -1)
        x, on_x = pair(1, 64)
        layer = gemmsmith.Linear(context, to_device(queue, blocks), 1, dtype="f32_q8_0")
        np.testing.assert_array_equal(layer(on_x).get(), x @ (0.5 * quants.reshape(5, 64)).T)

    def test_buffers_have_the_8_bit_types(self):
        (a, on_a), (b, on_b), (_, on_c) = (pair(*shape, dtype=np.int8) for shape in [(4, 8), (8, 8), (4, 8)])
        operands = gemmsmith.Operands(a=on_a.data, b=on_b.data, c=on_c.data, scale=2, a_zero=1, b_zero=-1, c_zero=5)
        context.gemm(gemmsmith.Problem(4, 8, 8, dtype="qasymm8_signed"), operands).wait()
        np.testing.assert_array_equal(on_c.get(), np.clip(2 * (a - 1.0) @ (b + 1.0) + 5, -128, 127))

    def test_faults_are_named(self):
        _, square = pair(4, 4)
        layer = gemmsmith.Linear(context, square, 2)
        at_byte_2 = to_device(queue, np.zeros(72, np.uint8))[2:66].view(np.float32).reshape(4, 4)
        odd_rows = Array(queue, (2, 2), np.float32, strides=(10, 4), data=square.data)
        for message, action in {
            "made for 1 to 2": lambda: layer(square),
            "in C order without gaps": lambda: layer(square[::2]),
            "has no residual": lambda: layer(square[:2], residual=square[:2]),
            "c overlaps": lambda: gemmsmith.matmul(context, square, square, square),
            "do not fit together": lambda: gemmsmith.matmul(context, square[:, :3], square),
            "must be contiguous": lambda: gemmsmith.matmul(context, square[::2, ::2], square[:2]),
            "offset of a must be a multiple of 4 bytes, and is 2": lambda: gemmsmith.matmul(context, at_byte_2, square),
            "'f32_q3_k' is none of f32, f16": lambda: gemmsmith.Linear(context, square, 1, dtype="f32_q3_k"),
            "strides of weights must be multiples of 4 bytes": lambda: gemmsmith.Linear(context, odd_rows, 1),
            "must hold float32": lambda: gemmsmith.matmul(context, square, square.astype(np.float64)),
            "is none of": lambda: gemmsmith.Linear(context, square, 2, activation="mish"),
            "no such model": lambda: gemmsmith.Context(queue, "no such model"),
            "not a file from": lambda: gemmsmith.Context(queue, precompiled=b"\0nonsense"),
        }.items():
            with self.subTest(message), self.assertRaisesRegex(gemmsmith.Error, message):
                action()
        self.assertRaisesRegex(TypeError, "to_device", layer, np.ones((1, 4), np.float32))


ON_A_FAULTY_DRIVER = """
import warnings
import numpy as np, pyopencl as cl, gemmsmith
from pyopencl.array import to_device
warnings.simplefilter("always")
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
context = gemmsmith.Context(queue, cache_folder="")
a, b = np.arange(80 * 64, dtype="f4").reshape(80, 64) % 5, np.arange(64 * 100, dtype="f4").reshape(64, 100) % 7
on_a, on_b = to_device(queue, a), to_device(queue, b)
for _ in range(2):
    np.testing.assert_array_equal(gemmsmith.matmul(context, on_a, on_b).get(), a @ b)
    np.testing.assert_array_equal(gemmsmith.Linear(context, on_b, 80)(on_a).get(), a @ b)
"""


class FaultyDriver(unittest.TestCase):
    """$MOCK_DRIVER is the library that tests/helpers/mock_driver.cpp makes."""

    def test_the_next_choice_serves_and_that_is_said_once(self):
        for fault in "MOCK_WRONG", "MOCK_REFUSED", "MOCK_UNBUILDABLE":
            settings = {"LD_PRELOAD": os.environ["MOCK_DRIVER"], "MOCK_TEXT_102B": "Radeon R7", fault: "gemm_tiled"}
            finished = subprocess.run([sys.executable, "-c", ON_A_FAULTY_DRIVER], env=os.environ | settings,
                                      capture_output=True, text=True)
            with self.subTest(fault):
                self.assertEqual(finished.returncode, 0, finished.stderr)
                self.assertEqual(finished.stderr.count("'tiled m0=4 n0=2"), 1, finished.stderr)


class Installation(unittest.TestCase):
    def test_missing_libraries_are_named(self):
        with tempfile.TemporaryDirectory() as folder:
            package = shutil.copytree(Path(gemmsmith.__file__).parent, Path(folder, "gemmsmith"))

            def message_without(library, file):
                path = package / "native" / file
                path.write_bytes(path.read_bytes().replace(library + b".so.", library + b".SO."))
                return subprocess.run([sys.executable, "-c", "from gemmsmith.command import main; main()"], cwd=folder,
                                      capture_output=True, text=True).stderr

            message_without(b"libcsv", "gemmsmith")
            self.assertIn("apt install libclblast1 libcsv3", message_without(b"libclblast", "gemmsmith-worker"))
            self.assertIn("apt install ocl-icd-libopencl1", message_without(b"libOpenCL", "libgemmsmith.so"))


if __name__ == "__main__":
    unittest.main()
