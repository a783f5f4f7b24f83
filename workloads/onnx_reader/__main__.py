"""Prints the GEMMs of an ONNX model as a shapes file for gemmsmith.

Example:
  gemmsmith-onnx-shapes model.onnx --dim batch_size=1 --dim sequence_length=1..256 > shapes.csv
"""

import argparse
import sys
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from .inference import infer
from .inputs import Given, inputs_by_length
from .model import InputError, Model
from .profiling import profile
from .table import Table


def assignment(text: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"'{text}' is not like batch=1 or image=1x3x224x224")
    return name, value


def print_shapes(path: Path, given: Given, runs: bool) -> None:
    model = Model(onnx.ModelProto.FromString(path.read_bytes()))
    table = Table(model)
    for inputs in inputs_by_length(model, given):
        tensors = infer(model, inputs)
        table.add_length(profile(model, path, inputs, tensors) if runs else ((node, tensors) for node in model.nodes))
    for warning in table.warnings(runs):
        print(f"warning: {warning}", file=sys.stderr)
    table.write(sys.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    for option, form, meaning in (("--dim", "NAME=N", "a symbolic dimension; N may be a range such as 1..256"),
                                  ("--input", "NAME=NxNx...", "all sizes of an input"),
                                  ("--value", "NAME=V,V,...", "the elements of an input, or one number for all")):
        parser.add_argument(option, type=assignment, action="append", default=[], metavar=form, help=meaning)
    parser.add_argument("--profile", action="store_true", help="run the model with onnxruntime to learn its sizes")
    arguments = parser.parse_args()
    try:
        print_shapes(arguments.model, Given.parse(arguments.dim, arguments.input, arguments.value), arguments.profile)
    except DecodeError:
        parser.exit(2, f"{arguments.model}: is not an ONNX model\n")
    except (InputError, OSError) as error:
        parser.exit(2, f"{arguments.model}: {error}\n")
    except (ValueError, LookupError, TypeError, ArithmeticError, onnx.shape_inference.InferenceError) as error:
        parser.exit(2, f"{arguments.model}: its sizes do not fit together: {error}\n")


if __name__ == "__main__":
    main()
