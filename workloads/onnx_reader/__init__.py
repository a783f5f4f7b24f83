"""Finds the GEMMs of an ONNX model. It is in Python since ONNX's inference of shapes and onnxruntime are."""

import sys
from importlib.util import find_spec

LACKS_PACKAGE = 3  # the exit status, on which gemmsmith tries another Python


def require(package: str) -> None:
    if find_spec(package) is None:
        print(f"this needs Python's {package} package: {sys.executable} -m pip install {package}", file=sys.stderr)
        sys.exit(LACKS_PACKAGE)


require("onnx")
