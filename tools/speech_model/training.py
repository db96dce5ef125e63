"""The mask network in PyTorch. `core.denoising.network` runs the same layers without it."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from tools.speech_model.clips import BANDS, FRAMES
from workbench.core.denoising.bands import SPEECH_BANDS
from workbench.core.denoising.features import FEATURES

GROUP, WIDTH, SUMMARY = 8, 64, 8
GROUPS = SPEECH_BANDS // GROUP
_STREAMS, _CHUNK = 12, 48


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.read = nn.Linear(GROUP * FEATURES, WIDTH)
        self.place = nn.Parameter(torch.zeros(GROUPS, WIDTH))
        self.neighbours = nn.Linear(3 * WIDTH, WIDTH)
        self.summarise = nn.Linear(WIDTH, SUMMARY)
        self.whole = nn.LSTM(GROUPS * SUMMARY, WIDTH)
        self.advise = nn.Linear(WIDTH, GROUPS * SUMMARY)
        self.heed = nn.Linear(SUMMARY, WIDTH)
        self.group = nn.LSTM(WIDTH, WIDTH)
        self.join = nn.Linear(2 * WIDTH, WIDTH)
        self.decide = nn.Linear(WIDTH, GROUP)
        self.direct = nn.Linear(GROUP * FEATURES, GROUP)

    def forward(self, cues, state=(None, None)):
        """Cues (frames, streams, bands, cues) to masks (frames, streams, bands)."""
        frames, streams = cues.shape[:2]
        cues = cues.reshape(frames, streams, GROUPS, -1)
        near = self.read(cues)
        near = (near + self.place.to(near.dtype)).relu()
        padded = functional.pad(near, (0, 0, 1, 1))
        wide = self.neighbours(torch.cat([padded[:, :, :-2], near, padded[:, :, 2:]], -1)).relu()
        whole, whole_state = self.whole(self.summarise(wide).flatten(2), state[0])
        wide = wide + self.heed(self.advise(whole).reshape(frames, streams, GROUPS, -1))
        group, group_state = self.group(wide.flatten(1, 2), state[1])
        joined = self.join(torch.cat([group.reshape(near.shape).to(near.dtype), near], -1)).relu()
        logits = self.decide(joined) + self.direct(cues)
        return logits.flatten(2).float().sigmoid(), (whole_state, group_state)

    def arrays(self):
        return {name: x.numpy().astype(np.float16) for name, x in self.state_dict().items()}


def _third_octaves():
    edges = 150 * 2 ** ((np.arange(16) - 0.5) / 3)
    hz = BANDS.frequencies[:, None]
    return torch.tensor((hz >= edges[:-1]) & (hz < edges[1:]), dtype=torch.float32)


def _loss(masks, truth, thirds):
    """The error in dB, plus terms for quiet bands and for the envelopes that carry the words."""
    mixture, speech, in_phase = truth
    kept = masks * mixture
    error = ((kept - in_phase) ** 2 + (speech**2 - in_phase**2).relu()).mean((0, 2))
    decibels = 10 * torch.log10(error + 3e-4 + 0.01 * (mixture - speech).square().mean((0, 2)))
    quiet = ((kept + 1e-3).sqrt() - (speech + 1e-3).sqrt()).square().mean((0, 2))
    ours, theirs = ((x**2 @ thirds + 1e-4).sqrt().unfold(0, 24, 12) for x in (kept, speech))
    audible = (theirs.square().mean((2, 3)) > 0.3).float()
    ours, theirs = (x - x.mean(-1, keepdim=True) for x in (ours, theirs))
    likeness = functional.cosine_similarity(ours, theirs, -1, 1e-3).mean(-1)
    unlike = ((1 - likeness) * audible).sum() / (audible.sum() + 1)
    return decibels.mean() + 3 * torch.log10(quiet + 1e-3).mean() + 15 * unlike


def train(network, clips, steps, rates, rng):
    """Yields the loss after each step, while the learning rate falls from rates[0] to rates[1].

    Streams run through clip after clip, and only sometimes forget, so that the network's memory
    stays sound on recordings of any length.
    """
    matrices = [x for x in network.parameters() if x.ndim == 2]
    optimisers = (
        torch.optim.Muon(matrices, weight_decay=0.08, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW([x for x in network.parameters() if x.ndim == 1]),
    )
    playing = rng.integers(len(clips), size=_STREAMS)
    at = rng.integers(FRAMES // _CHUNK, size=_STREAMS) * _CHUNK
    state, thirds = (None, None), _third_octaves()
    for step in range(steps):
        rate = np.interp(step, (0, steps), rates) * min((step + 1) / 60, 1)
        places = [
            (clips[index], slice(a, a + _CHUNK)) for index, a in zip(playing, at, strict=True)
        ]
        cues = torch.from_numpy(np.stack([clip[0][span] for clip, span in places], 1))
        truth = torch.from_numpy(np.stack([clip[1][:, span] for clip, span in places], 2))
        with torch.autocast("cpu", torch.bfloat16):
            masks, state = network(cues.bfloat16(), state)
        loss = _loss(masks, truth.float(), thirds)
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 3.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()

        at = (at + _CHUNK) % FRAMES
        playing = np.where(at == 0, rng.integers(len(clips), size=_STREAMS), playing)
        keep = torch.from_numpy((at > 0) | (rng.random(_STREAMS) < 0.4))
        state = tuple(
            tuple(
                x.detach() * keep.repeat_interleave(x.shape[1] // _STREAMS)[:, None] for x in pair
            )
            for pair in state
        )
        yield loss.item()
