"""The refining network, which gives a file its masks once the first network has heard it both ways.

It takes that network's features and hidden states, and the values of `context_of`. Convolutions
over patches of eight bands, and over the whole spectrum, reach 13 frames to either side. The
output corrects the mean logit of the first two masks, so training starts from their quality.
"""

import torch
from torch import Tensor, nn

from tools.speech_model.network import PATCH, PATCHES, WIDTH
from workbench.core.speech.context import CONTEXT
from workbench.core.speech.features import FEATURES
from workbench.core.speech.frames import BANDS

_CHANNELS, _SUMMARY, _WHOLE = 64, 8, 192
_CLEANED = 2  # the value of the context that is the voice's spectrum


def _along_time(size: int, step: int) -> nn.Conv2d:
    return nn.Conv2d(size, size, (3, 1), padding=(step, 0), dilation=(step, 1))


def _convolved(layer: nn.Conv2d, x: Tensor) -> Tensor:
    """`x` is `(streams, frames, patches, channels)`."""
    return layer(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class _Block(nn.Module):
    """Along time, then across neighbouring patches."""

    def __init__(self, step: int) -> None:
        super().__init__()
        self.along = _along_time(_CHANNELS, step)
        self.across = nn.Conv2d(_CHANNELS, _CHANNELS, (1, 3), padding=(0, 1))

    def forward(self, x: Tensor) -> Tensor:
        return x + _convolved(self.across, _convolved(self.along, x).relu())


class _WholeSpectrum(nn.Module):
    """Relates all bands of a frame, such as the harmonics of a pitch."""

    def __init__(self) -> None:
        super().__init__()
        self.summarise = nn.Linear(_CHANNELS, _SUMMARY)
        self.gather = nn.Linear(PATCHES * _SUMMARY + BANDS, _WHOLE)
        self.near, self.far = _along_time(_WHOLE, 2), _along_time(_WHOLE, 7)
        self.divide = nn.Linear(_WHOLE, PATCHES * 2 * _SUMMARY)
        self.spread = nn.Linear(2 * _SUMMARY, _CHANNELS, bias=False)

    def forward(self, x: Tensor, cleaned: Tensor) -> Tensor:
        y = self.gather(torch.cat([self.summarise(x).flatten(2), cleaned], 2)).relu()[:, :, None]
        y = y + _convolved(self.near, y).relu()
        y = y + _convolved(self.far, y).relu()
        return x + self.spread(self.divide(y).reshape(*x.shape[:2], PATCHES, 2 * _SUMMARY))


class Refiner(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.of_features = nn.Linear(PATCH * FEATURES, _CHANNELS, bias=False)
        self.of_context = nn.Linear(PATCH * CONTEXT, _CHANNELS, bias=False)
        self.of_hidden = nn.Linear(2 * WIDTH, _CHANNELS, bias=False)
        self.place = nn.Parameter(0.1 * torch.randn(PATCHES, _CHANNELS))
        self.first, self.second, self.third = _Block(1), _Block(2), _Block(1)
        self.whole = _WholeSpectrum()
        self.widen = nn.Linear(_CHANNELS, _CHANNELS)
        self.decode = nn.Linear(_CHANNELS, PATCH)
        nn.init.zeros_(self.decode.weight)
        nn.init.zeros_(self.decode.bias)

    def forward(self, features: Tensor, context: Tensor, hidden: Tensor) -> Tensor:
        """Gains of `(streams, frames, BANDS)`. `hidden` has both directions on its last axis."""
        patches = *features.shape[:2], PATCHES, -1
        x = self.of_features(features.reshape(patches)) + self.of_context(context.reshape(patches))
        x = x + self.of_hidden(hidden) + self.place.to(x.dtype)
        x = self.whole(self.first(x), context[..., _CLEANED])
        x = self.third(self.second(x))
        change = self.decode(self.widen(x).relu()).flatten(2).float()
        return (1.5 * (context[..., 0].float() + context[..., 1].float()) + 2 * change).sigmoid()
