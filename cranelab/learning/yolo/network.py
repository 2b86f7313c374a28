"""YOLO with two heads, at strides 16 and 32."""

import torch
from torch import Tensor, nn

from cranelab.learning.settings import BackboneName
from cranelab.learning.yolo.backbones import backbone, conv
from cranelab.perception.holes.yolo_heads import ANCHORS

_MIN_CONTRAST = 2.5  # grey levels; any less is noise, and is not blown up
_BLOCK_PX = 16
_FIRST_OBJECTNESS = -5.0  # nearly every cell is empty


class Yolo(nn.Module):
    def __init__(self, name: BackboneName) -> None:
        super().__init__()
        self.backbone = backbone(name)
        (fine, coarse), neck = self.backbone.channels, self.backbone.neck_channels
        self.narrow = conv(coarse, neck, 1)
        self.mix = nn.Sequential(conv(fine + neck, neck, 1), conv(neck, neck))
        self.wide = conv(neck, neck)
        self.fine_head, self.coarse_head = (_head(neck, own.stop - own.start) for own in ANCHORS)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Images are batch × height × width × RGB bytes, with sides that divide by 32."""
        fine, coarse = self.backbone(even_contrast(image.permute(0, 3, 1, 2).float()))
        coarse = self.narrow(coarse)
        context = nn.functional.interpolate(coarse, scale_factor=2.0)
        return self.fine_head(self.mix(torch.cat((fine, context), 1))), self.coarse_head(
            self.wide(coarse)
        )


def even_contrast(image: Tensor) -> Tensor:
    """Each neighbourhood to zero mean and unit contrast, so that fog and shade look like day."""

    def around(blocks: Tensor) -> Tensor:
        return nn.functional.avg_pool2d(blocks, 3, 1, 1, count_include_pad=False)

    def spread(blocks: Tensor) -> Tensor:
        return nn.functional.interpolate(blocks, scale_factor=float(_BLOCK_PX), mode="bilinear")

    grey = image[:, :, ::2, ::2].mean(1, keepdim=True)
    mean = around(nn.functional.avg_pool2d(grey, _BLOCK_PX // 2))
    variance = around(nn.functional.avg_pool2d(grey * grey, _BLOCK_PX // 2)) - mean * mean
    gain = torch.rsqrt(variance + _MIN_CONTRAST**2)
    return (image - spread(mean)) * spread(gain)


def _head(inputs: int, anchors: int) -> nn.Conv2d:
    head = nn.Conv2d(inputs, 5 * anchors, 1)
    assert head.bias is not None
    nn.init.normal_(head.weight, std=0.01)
    head.bias.data = torch.tensor([0, 0, 0, 0, _FIRST_OBJECTNESS] * anchors)
    return head
