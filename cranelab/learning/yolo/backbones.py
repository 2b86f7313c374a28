"""The feature extractors. Each gives two maps, at strides 16 and 32."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from cranelab.core.errors import MachineError
from cranelab.learning.settings import BackboneName

RESNET_WEIGHTS = "timm/resnet50.a1_in1k"


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Backbone(nn.Module):
    channels: tuple[int, int]
    neck_channels: int


class _TwoParts(Backbone):
    to_16: nn.Module
    to_32: nn.Module

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.to_16(image)
        return fine, self.to_32(fine)


class Slim(_TwoParts):
    """It quarters the picture at once and then strides, since large maps cost a CPU most."""

    def __init__(self) -> None:
        super().__init__()
        stem = nn.Conv2d(3, 32, 6, 4, 1, bias=False), nn.BatchNorm2d(32), nn.ReLU(inplace=True)
        to_8 = conv(32, 32, stride=2), conv(32, 32)
        self.to_16 = nn.Sequential(*stem, *to_8, conv(32, 64, stride=2), conv(64, 64))
        self.to_32 = nn.Sequential(conv(64, 96, stride=2), conv(96, 96))
        self.channels, self.neck_channels = (64, 96), 64


class Vgg(_TwoParts):
    """Six stages of 3×3 convolutions, with 2×2 pooling between."""

    def __init__(self, stages: Sequence[Sequence[int]]) -> None:
        super().__init__()
        built, inputs = [], 3
        for index, widths in enumerate(stages):
            layers: list[nn.Module] = [nn.MaxPool2d(2)] if index else []
            for outputs in widths:
                layers.append(conv(inputs, outputs))
                inputs = outputs
            built.append(nn.Sequential(*layers))
        self.to_16, self.to_32 = nn.Sequential(*built[:-1]), built[-1]
        self.channels, self.neck_channels = (stages[-2][-1], stages[-1][-1]), 128


class _Bottleneck(nn.Module):
    """Its parts are named as in the published weights."""

    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1, _ = conv(inputs, width, 1)
        self.conv2, self.bn2, _ = conv(width, width, 3, stride)
        self.conv3, self.bn3, _ = conv(width, 4 * width, 1)
        reshaped = inputs != 4 * width
        self.downsample = conv(inputs, 4 * width, 1, stride)[:2] if reshaped else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        change = self.bn2(self.conv2(self.bn1(self.conv1(features)).relu())).relu()
        return (self.bn3(self.conv3(change)) + self.downsample(features)).relu()


class ResNet50(Backbone):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1, _ = conv(3, 64, 7, 2)

        def stage(inputs: int, width: int, blocks: int, stride: int) -> nn.Sequential:
            rest = (_Bottleneck(4 * width, width, 1) for _ in range(blocks - 1))
            return nn.Sequential(_Bottleneck(inputs, width, stride), *rest)

        self.layer1, self.layer2 = stage(64, 64, 3, 1), stage(256, 128, 4, 2)
        self.layer3, self.layer4 = stage(512, 256, 6, 2), stage(1024, 512, 3, 2)
        self.channels, self.neck_channels = (1024, 2048), 128

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        stem = torch.max_pool2d(self.bn1(self.conv1(image)).relu(), 3, 2, 1)
        fine = self.layer3(self.layer2(self.layer1(stem)))
        return fine, self.layer4(fine)

    def load_imagenet(self) -> None:
        from huggingface_hub import hf_hub_download
        from safetensors.torch import load_file

        try:
            weights = load_file(hf_hub_download(RESNET_WEIGHTS, "model.safetensors"))
        except Exception as error:  # the hub's errors have no common base
            raise MachineError(
                f"cannot fetch {RESNET_WEIGHTS} from Hugging Face: {error}"
            ) from None
        self.load_state_dict(
            {name: value for name, value in weights.items() if not name.startswith("fc.")}
        )


def backbone(name: BackboneName) -> Backbone:
    """The paper gives its VGGs' depths, kernels and pooling, but not their widths."""
    match name:
        case "slim":
            return Slim()
        case "vgg10":
            return Vgg([[16], [32], [64] * 2, [128] * 2, [256] * 2, [256] * 2])
        case "vgg15":
            return Vgg([[16], [32] * 2, [64] * 3, [128] * 3, [256] * 3, [256] * 3])
        case "resnet50":
            return ResNet50()
