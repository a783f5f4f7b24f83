"""Learns the sizes of a model's tensors from one run with onnxruntime, which also finds those that depend on data."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from . import require
from .inputs import Input, Inputs
from .model import Array, InputError, Model, Node, Tensors, numpy_type


def array_for(tensor: Input) -> Array:
    if tensor.value is not None:
        return tensor.value
    if tensor.sizes is None:
        raise InputError(f"some sizes are open; give --input {tensor.name}=NxNx...")
    element = numpy_type(tensor.element)
    if len(tensor.sizes) <= 1 and element.kind != "f":
        raise InputError(f"its input {tensor.name} may be a length or a switch; give --value {tensor.name}=N")
    return np.ones(tensor.sizes, element)  # zeros would mask every token, or scale every duration to nothing


def events_of_run(model: Model, path: Path, inputs: Inputs) -> list[Any]:
    require("onnxruntime")
    import onnxruntime

    arrays = {each.name: array_for(each) for each in inputs.tensors}
    onnxruntime.set_seed(1)  # a model may draw its sizes, and a tuning that is continued needs the same ones
    options = onnxruntime.SessionOptions()
    # The nodes are to be those of the file, each with all its inputs.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.disable_prepacking", "1")
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(path.parent))
    options.log_severity_level = 4
    options.enable_profiling = True
    with tempfile.TemporaryDirectory() as folder:
        options.profile_file_prefix = f"{folder}/profile"
        try:
            session = onnxruntime.InferenceSession(model.proto.SerializeToString(), options, ["CPUExecutionProvider"])
            session.run(None, arrays)
        except Exception as error:  # its errors have no narrower base
            raise InputError(f"onnxruntime cannot run it with these inputs: {error}") from error
        return list(json.loads(Path(session.end_profiling()).read_text()))


def note_tensors(node: Node, event: Any, tensors: Tensors) -> None:
    for names, key in ((node.input, "input_type_shape"), (node.output, "output_type_shape")):
        for name, described in zip([name for name in names if name], event["args"].get(key, [])):
            for element, sizes in described.items():
                tensors.shapes[name] = tuple(sizes)
                # The file's own type counts, since onnxruntime computes halves in floats on a CPU.
                if not tensors.types.get(name):
                    tensors.types[name] = getattr(onnx.TensorProto, element.upper(), 0)


def profile(model: Model, path: Path, inputs: Inputs, tensors: Tensors) -> Iterator[tuple[Node, Tensors]]:
    """Each node as often as it ran, with the sizes of that time."""
    nodes = {f"{node.name}_kernel_time": node for node in model.all_nodes}
    calls = [(nodes[event["name"]], event) for event in events_of_run(model, path, inputs) if event["name"] in nodes]
    for node, event in calls:  # so that the nodes after a product are known when it is looked at
        note_tensors(node, event, tensors)
    for node, event in calls:
        note_tensors(node, event, tensors)
        yield node, tensors
