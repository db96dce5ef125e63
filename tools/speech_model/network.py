"""The network: features of `(streams, frames, BANDS, FEATURES)` to gains for each band.

Eight bands make a patch, and all patches share their weights, so that little audio goes far. Small
LSTMs follow each patch through time, a large one follows the whole spectrum, and the patches
exchange what they know by convolution and by a matrix, as in FullSubNet (Hao et al., 2021) and
FastEnhancer (Ahn et al., 2025). Look-ahead is in the features, so the LSTMs hold all the state.
"""

import torch
from torch import Tensor, nn

from workbench.core.speech.features import FEATURES
from workbench.core.speech.frames import BANDS

PATCH = 8
PATCHES = BANDS // PATCH
_ENCODED, WIDTH, _SUMMARY, _WHOLE = 64, 32, 8, 160


def _recur(lstm: nn.LSTM, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    """`x` is `(frames, streams, ..., size)`, and `state` is `(streams, ..., 2, hidden)`."""
    pair = state.reshape(1, -1, 2, lstm.hidden_size).unbind(2)
    y, pair = lstm(x.reshape(x.shape[0], -1, lstm.input_size), pair)
    return y.reshape(*x.shape[:-1], -1), torch.stack(pair, 2).reshape(state.shape)


class _Block(nn.Module):
    """Across neighbouring patches, then along time."""

    def __init__(self) -> None:
        super().__init__()
        self.across = nn.Conv2d(WIDTH, WIDTH, (1, 3), padding=(0, 1))
        self.along = nn.LSTM(WIDTH, WIDTH)
        self.out = nn.Linear(WIDTH, WIDTH)

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        x = x + self.across(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).relu()
        y, state = _recur(self.along, x, state)
        return x + self.out(y), state


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encode = nn.Linear(PATCH * FEATURES, _ENCODED, bias=False)
        self.place = nn.Parameter(0.1 * torch.randn(PATCHES, _ENCODED))
        self.narrow = nn.Linear(_ENCODED, WIDTH)
        self.first, self.second = _Block(), _Block()
        self.summarise = nn.Linear(WIDTH, _SUMMARY)
        self.whole = nn.LSTM(PATCHES * _SUMMARY, _WHOLE)
        self.divide = nn.Linear(_WHOLE, PATCHES * 2 * _SUMMARY)
        self.spread = nn.Linear(2 * _SUMMARY, WIDTH, bias=False)
        self.exchange = nn.Linear(PATCHES, PATCHES, bias=False)
        self.widen = nn.Linear(WIDTH, _ENCODED)
        self.skip = nn.Linear(_ENCODED, _ENCODED, bias=False)
        self.decode = nn.Linear(_ENCODED, PATCH)

    def initial_state(self) -> list[Tensor]:
        """For one stream."""
        patches = torch.zeros(1, PATCHES, 2, WIDTH)
        return [patches, torch.zeros(1, 2, _WHOLE), patches.clone()]

    def forward(self, features: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        """Gains of `(streams, frames, BANDS)`, each patch's hidden values, and the new state."""
        streams, frames = features.shape[:2]
        patches = features.reshape(streams, frames, PATCHES, PATCH * FEATURES).transpose(0, 1)
        encoded = (self.encode(patches) + self.place).relu()
        x, first = self.first(self.narrow(encoded), state[0])
        y, whole = _recur(self.whole, self.summarise(x).reshape(frames, streams, -1), state[1])
        x = x + self.spread(self.divide(y).reshape(frames, streams, PATCHES, -1))
        x = x + (self.exchange.weight @ x).relu()
        x, second = self.second(x, state[2])
        hidden = (self.widen(x) + self.skip(encoded)).relu()
        logits = 2 * self.decode(hidden).float() + 1
        gains = logits.sigmoid().reshape(frames, streams, BANDS)
        return gains.transpose(0, 1), x.transpose(0, 1), first, whole, second
