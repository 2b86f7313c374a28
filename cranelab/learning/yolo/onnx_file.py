"""To and from the ONNX file. It keeps every weight by name, so fine-tuning can read it."""

import copy
import json
import logging
import warnings
from pathlib import Path
from typing import cast, get_args

import onnx
import onnxscript.optimizer
import torch

from cranelab.core.errors import InputError
from cranelab.learning.settings import BackboneName
from cranelab.learning.yolo.network import Yolo
from cranelab.perception.holes.yolo_model import MANIFEST, YoloInfo, YoloModel
from cranelab.perception.model_files import METADATA_KEY


def export(network: Yolo, info: YoloInfo) -> bytes:
    network = copy.deepcopy(network).cpu().eval()
    sides = {1: 32 * torch.export.Dim("rows"), 2: 32 * torch.export.Dim("columns")}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            (torch.zeros((1, 128, 192, 3), dtype=torch.uint8),),
            input_names=["image"],
            output_names=["stride_16", "stride_32"],
            dynamic_shapes=(sides,),
            optimize=False,  # it would fold the batch norms away; ONNX Runtime does that on loading
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    # The exporter works out a zero bias at run time, which would keep those folds from being made.
    stored = {weights.name for weights in graph.initializer}
    for node in graph.node:
        if node.op_type == "Conv" and node.input[-1] not in stored:
            del node.input[2:]
    onnxscript.optimizer.remove_unused_nodes(model)
    graph = model.graph
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        del part.metadata_props[:]  # stack traces, with this computer's paths in them
    metadata = json.dumps(MANIFEST.as_stored() | info.model_dump())
    onnx.helper.set_model_props(model, {METADATA_KEY: metadata})
    return model.SerializeToString()


def read(path: Path) -> tuple[Yolo, YoloInfo]:
    info = YoloModel(path).info
    if info.backbone not in get_args(BackboneName):
        raise InputError(f"{path}: its backbone, {info.backbone!r}, is not one of this release's")
    network = Yolo(cast(BackboneName, info.backbone))
    stored = {one.name: one for one in onnx.load(path, load_external_data=False).graph.initializer}
    for name, weights in network.state_dict().items():
        if name.endswith("num_batches_tracked"):
            continue
        if (
            name not in stored
            or stored[name].external_data
            or tuple(stored[name].dims) != weights.shape
        ):
            raise InputError(f"{path}: cannot be fine-tuned: it lacks the weights {name}")
        weights.copy_(torch.tensor(onnx.numpy_helper.to_array(stored[name])))
    return network, info
