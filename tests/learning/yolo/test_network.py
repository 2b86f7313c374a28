import numpy as np
import pytest
import torch
from torch import nn

from cranelab.learning.yolo import onnx_file
from cranelab.learning.yolo.network import Yolo, even_contrast
from cranelab.perception.holes.yolo_model import YoloModel
from cranelab.perception.registry import DETECTORS


@pytest.mark.parametrize(
    ("name", "layers"), [("slim", 7), ("vgg10", 10), ("vgg15", 15), ("resnet50", 49)]
)
def test_each_backbone_has_its_depth_and_two_heads_with_five_anchors(name, layers):
    network = Yolo(name).eval()
    convolutions = [
        key for key, part in network.backbone.named_modules() if isinstance(part, nn.Conv2d)
    ]
    assert sum("downsample" not in key for key in convolutions) == layers
    with torch.no_grad():
        heads = network(torch.zeros((1, 64, 96, 3), dtype=torch.uint8))
    assert [head.shape for head in heads] == [(1, 15, 4, 6), (1, 10, 2, 3)]


def test_resnet_50_has_the_published_size():
    classifier = 2048 * 1000 + 1000
    assert (
        sum(part.numel() for part in Yolo("resnet50").backbone.parameters()) + classifier
        == 25_557_032
    )


def test_fog_hardly_changes_what_the_network_is_shown():
    clear = torch.rand((1, 3, 64, 64), generator=torch.Generator().manual_seed(1)) * 255
    # The floor under the contrast costs the foggy one 2%.
    assert torch.allclose(even_contrast(0.3 * clear + 120), even_contrast(clear), 0.03, 1e-3)


@pytest.mark.parametrize("size_px", [(32, 32), (96, 160)])
def test_torch_and_onnx_runtime_agree_on_the_shipped_model(size_px):
    image = np.random.default_rng(1).integers(0, 256, (*size_px, 3), np.uint8)
    with torch.no_grad():
        heads = onnx_file.read(DETECTORS["yolo"].shipped_model)[0].eval()(torch.tensor(image[None]))
    for ours, theirs in zip(
        heads, YoloModel(DETECTORS["yolo"].shipped_model).heads(image), strict=True
    ):
        assert theirs == pytest.approx(ours[0].numpy(), abs=2e-3)
