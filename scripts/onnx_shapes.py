#!/usr/bin/env python3
"""Prints the GEMMs of an ONNX model as a shapes file. It is installed as gemmsmith-onnx-shapes."""

import runpy
import sys
from pathlib import Path

root = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(root / "workloads"), str(root / "share/gemmsmith")]  # in a checkout, and once installed
runpy.run_module("onnx_reader", run_name="__main__")
