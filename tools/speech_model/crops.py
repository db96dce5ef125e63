"""Batches for the refining network: crops of scenes that the first network has heard both ways.

Hearing a scene costs as much as a step of training, so scenes stay in a pool, and each frame is
drawn about three times before its scene is replaced.
"""

from collections import deque

import numpy as np
import torch
from torch import Tensor

from tools.speech_model.batches import signals_of
from tools.speech_model.library import Library
from tools.speech_model.scenes import scene
from workbench.core.speech.gains import SpeechNetwork
from workbench.core.speech.refining import LEAD_IN, heard_both_ways
from workbench.core.steps import finish

_CROP, _BATCH, _POOL = 64, 20, 200  # frames; crops; scenes


class Crops:
    def __init__(self, library: Library, first_network: SpeechNetwork, seed: int) -> None:
        self._library, self._session = library, first_network
        self._rng = np.random.default_rng(seed)
        self._pool = deque((self._scene() for _ in range(_POOL // 4)), maxlen=_POOL)

    def next(self) -> list[Tensor]:
        """The network's three inputs, and the signals for the loss."""
        self._pool.append(self._scene())
        crops = []
        for index in self._rng.choice(len(self._pool), _BATCH, replace=False):
            start = self._rng.integers(len(self._pool[index][0]) - _CROP + 1)
            crops.append([part[start : start + _CROP] for part in self._pool[index]])
        return [torch.stack(parts) for parts in zip(*crops, strict=True)]

    def _scene(self) -> list[Tensor]:
        drawn = scene(self._rng, self._library, int(self._rng.integers(200, 640)))
        hop, profiles = drawn.mixture.shape[1] - 1, [drawn.profile] * len(drawn.mixture)
        heard = finish(heard_both_ways(self._session, drawn.mixture, hop, profiles))
        inputs = [torch.from_numpy(x).bfloat16() for x in heard]
        return [*inputs, torch.from_numpy(signals_of(drawn)[LEAD_IN:-LEAD_IN])]
