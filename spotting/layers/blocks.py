import torch
from torch import Tensor, nn
from torch.nn import functional as F

Size = int | tuple[int, int]


def conv_block(
    inputs: int, outputs: int, kernel: Size = 3, stride: Size = 1, activate: bool = True
) -> nn.Sequential:
    """Convolution, batch norm and ReLU, padded so that only the stride changes the size."""
    padding = kernel // 2 if isinstance(kernel, int) else (kernel[0] // 2, kernel[1] // 2)
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),
        nn.BatchNorm2d(outputs),
        *([nn.ReLU(inplace=True)] if activate else []),
    )


def normalised(strips: Tensor) -> Tensor:
    """(N, rows, columns) grey bytes, as one channel without their brightness and contrast."""
    pixels = strips[:, None].float()
    pixels = pixels - pixels.mean((2, 3), keepdim=True)
    pixels = pixels / (pixels.square().mean((2, 3), keepdim=True).sqrt() + 2)
    return pixels.contiguous(memory_format=torch.channels_last)


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv_block(channels, channels), conv_block(channels, channels, activate=False)
        )

    def forward(self, features: Tensor) -> Tensor:
        return (features + self.body(features)).relu_()


class RoIJoin(nn.Module):
    """Adds a word's RoI features to its strip's. It starts near zero, so that a pre-trained
    reader keeps working while the RoI features are still noise."""

    def __init__(self, roi_channels: int, channels: int) -> None:
        super().__init__()
        self.project = nn.Conv2d(roi_channels, channels, 1, bias=False)
        nn.init.normal_(self.project.weight, std=1e-3)

    def forward(self, strip_features: Tensor, roi_features: Tensor) -> Tensor:
        """Both are one row high; the RoI's columns are stretched to match the strip's."""
        size = strip_features.shape[2:]
        return strip_features + self.project(F.interpolate(roi_features, size, mode="bilinear"))
